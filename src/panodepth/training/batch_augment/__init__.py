"""Augmentation of whole batches on the training device.

Each stage has a parameter type, a function that samples it on the CPU, and a function that applies
it. `pipeline` puts the stages in order. Images are (B, 3, H, W) sRGB from 0 to 1. A parameter is
(B, 1, 1, 1), so that it broadcasts over an image, unless a comment gives another shape.
"""
