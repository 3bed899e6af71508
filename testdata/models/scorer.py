"""One encoder that is called from two places, for the exporters that work through TorchScript."""

from torch import Tensor, nn


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 3), nn.Tanh())

    def forward(self, features: Tensor) -> Tensor:
        code = self.layers(features)
        return code * 2


class Scorer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()

    def forward(self, left: Tensor, right: Tensor) -> Tensor:
        first = self.encoder(left)
        second = self.encoder(right)
        return first - second
