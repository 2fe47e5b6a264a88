import numpy as np

from panodepth.worlds.random_sampler import RandomSampler
from panodepth.worlds.renderer import tone_mapping


def compute_bloom_gain(monkeypatch, radiance):
    """Return the (H, W) levels that bloom adds to the green channel, with equal random draws."""
    monkeypatch.setattr(tone_mapping, "BLOOM_PROBABILITY", 1)
    monkeypatch.setattr(tone_mapping, "BLOOM_SIGMA_RANGE", (0.05, 0.05))

    def render_green_channel(strength):
        monkeypatch.setattr(tone_mapping, "BLOOM_STRENGTH_RANGE", (strength, strength))
        sampler = RandomSampler(np.random.default_rng(0))
        (image,) = tone_mapping.tone_map_radiance(sampler, [radiance], is_indoor=False)
        return image[..., 1].astype(int)

    return render_green_channel(strength=0.25) - render_green_channel(strength=1e-12)


def test_bloom_surrounds_highlight_across_seam(monkeypatch):
    radiance = np.ones((64, 128, 3), np.float32)
    radiance[28:36, :8] = 1000
    gain = compute_bloom_gain(monkeypatch, radiance)
    assert gain[32, 10] > 20
    assert gain[32, -3] > 20
    assert gain.min() == 0
    assert not gain[:, 32:96].any()


def test_bloom_is_absent_without_overexposure(monkeypatch):
    radiance = np.random.default_rng(0).uniform(0.5, 1.5, (64, 128, 3)).astype(np.float32)
    assert not compute_bloom_gain(monkeypatch, radiance).any()
