"""A U-Net that works only if its input can be halved twice."""

import torch
from torch import Tensor, nn


class Decoder(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.upsample = nn.ConvTranspose2d(2 * channels, channels, 2, stride=2)
        self.merge = nn.Conv2d(2 * channels, channels, 1)

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        coarse = self.upsample(coarse)
        joined = torch.cat([coarse, skip], dim=1)
        return self.merge(joined).relu()


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.pool = nn.MaxPool2d(2)
        self.conv1 = nn.Conv2d(3, 2, 1)
        self.conv2 = nn.Conv2d(2, 4, 1)
        self.decoder = Decoder(2)

    def forward(self, image: Tensor) -> Tensor:
        half = self.conv1(self.pool(image))
        quarter = self.conv2(self.pool(half))
        return self.decoder(quarter, half)
