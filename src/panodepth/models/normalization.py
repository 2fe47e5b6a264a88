"""The networks' input normalizations. Trained weights depend on these constants."""

import torch
from torch import Tensor, nn

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


class ImageNetNormalization(nn.Module):
    """Standardizes (B, 3, H, W) values from 0 to 1, as the pretrained encoders expect."""

    mean: Tensor
    std: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(IMAGENET_STD).view(3, 1, 1), persistent=False)

    def forward(self, image: Tensor) -> Tensor:
        return (image - self.mean) / self.std


def center_image(image: Tensor) -> Tensor:
    """Map values from [0, 1] to [-2, 2], which gives an image roughly unit variance."""
    return image * 4 - 2
