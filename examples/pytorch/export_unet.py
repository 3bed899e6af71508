"""A model that fails to export at this size. Run it with `python -m irtrace.torch`."""

import torch
from torch import nn


class Decoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(2, 2, 2, stride=2)

    def forward(self, coarse: torch.Tensor, skip: torch.Tensor) -> torch.Tensor:
        fine = self.up(coarse)
        return torch.cat([fine, skip], dim=1)


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Conv2d(1, 2, 3, padding=1)
        self.decoder = Decoder()

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        skip = self.encoder(image)
        return self.decoder(nn.functional.max_pool2d(skip, 2), skip)


torch.export.export(UNet(), (torch.zeros(1, 1, 15, 15),))
