"""Panoramas with ground truth: the sample type, dataset readers and augmentation."""
