import math

import numpy as np
import pytest
import torch

from panodepth.sphere.rotation import rotation
from panodepth.training.batch import select_rows
from panodepth.training.batch_augment import geometry, lighting, masking, poles, rig
from panodepth.training.batch_augment.pipeline import BatchAugmenter, list_twin_rows
from panodepth.training.batch_augment.sampling import ParameterSampler
from panodepth.training.batch_augment.yaw import gather_columns
from panodepth.training.pixel_grid import get_pixel_grid

CPU = torch.device("cpu")
GRID = get_pixel_grid(32, CPU)
ALL_TILTS = (0.25, 0.25, 0.25, 0.25)
LOW_CORNER = np.array([-2.0, -3.0, -1.5])  # of the default box room
HIGH_CORNER = np.array([4.0, 1.0, 1.2])


def create_sampler(count, seed=0):
    return ParameterSampler(np.random.default_rng(seed), range(count))


def warp_by_matrix(batch, output_to_source, height):
    matrix = torch.tensor(output_to_source).float()[None]
    parameters = geometry.GeometryParameters(matrix, loss_weight=torch.ones(1))
    return geometry.warp_batch(batch, parameters, get_pixel_grid(height, CPU))


@pytest.mark.parametrize("source_height", [128, 192])
@pytest.mark.parametrize("seed", range(3))
def test_warped_room_equals_stretched_room_from_rotated_camera(
    make_room_batch, source_height, seed
):
    rng = np.random.default_rng(seed)
    scales = np.array([*rng.uniform(0.7, 1.4, 2), 1])
    camera_to_world = rotation(*rng.uniform(-3, 3, 3))
    actual = warp_by_matrix(make_room_batch(source_height), np.diag(scales) @ camera_to_world, 128)
    expected = make_room_batch(
        128, low=LOW_CORNER / scales, high=HIGH_CORNER / scales, camera_rotation=camera_to_world
    )
    assert (actual.depth / expected.depth - 1).abs().mean() < 0.002
    assert ((actual.normals * expected.normals).sum(1) > 0.9999).float().mean() > 0.98
    torch.testing.assert_close(actual.up, expected.up)
    world_normals = torch.einsum(
        "ij,bjhw->bihw", torch.tensor(camera_to_world).float(), expected.normals
    )
    assert (actual.image - (0.5 + 0.4 * world_normals)).abs().mean() < 0.005


def test_yaw_by_whole_columns_keeps_sky_holes_and_pixels(make_room_batch):
    batch = make_room_batch(32)
    batch.depth[:, :8] = math.inf
    batch.depth[:, 20:24, 60:] = math.nan
    batch.normals[:, :, :8] = math.nan
    actual = warp_by_matrix(batch, rotation(yaw=2 * math.pi * 5 / 64), 32)
    torch.testing.assert_close(actual.depth, batch.depth.roll(5, 2), equal_nan=True)
    torch.testing.assert_close(actual.image, batch.image.roll(5, 3), atol=1e-4, rtol=0)
    assert torch.equal(actual.normals.isnan(), batch.normals.isnan())


def test_geometry_follows_tilt_probabilities_and_keeps_heights():
    parameters = geometry.sample_geometry(
        create_sampler(2000), (0.5, 0, 0, 0.5), geometry.PHOTO_STRETCH, source_width=64
    )
    up = parameters.output_to_source[:, 2]
    torch.testing.assert_close(up.norm(dim=1), torch.ones(2000))
    assert (up[:, 2] > 0.99999).float().mean() == pytest.approx(0.5, abs=0.04)
    assert (up[:, 2] < 0).float().mean() == pytest.approx(0.25, abs=0.04)
    assert (parameters.output_to_source.det() < 0).float().mean() == pytest.approx(0.5, abs=0.04)
    assert torch.equal(parameters.loss_weight < 1, up[:, 2] < math.cos(geometry.STEEP_TILT))


@pytest.mark.parametrize("seed", range(3))
def test_augmented_floor_stays_below_up_vector(make_room_batch, seed):
    source = make_room_batch(48, count=16, camera_rotation=rotation(1, 0.1, -0.05))
    augmenter = BatchAugmenter(32, ALL_TILTS)
    level_source = make_room_batch(48, count=16)
    batch = augmenter.augment_batch(level_source, source, np.random.default_rng(seed)).samples
    up = batch.up[..., None, None]
    is_floor = (batch.normals * up).sum(1) > 0.999
    heights = batch.depth * (GRID.rays * up).sum(1)
    assert is_floor.float().mean() > 0.1
    assert heights[is_floor].median() == pytest.approx(-1.5, abs=0.01)
    assert (heights[is_floor] + 1.5).abs().mean() < 0.03


@pytest.mark.parametrize("seed", range(5))
def test_image_is_valid_for_scans_with_sky_and_holes(make_room_batch, seed):
    source = make_room_batch(32, count=32)
    source.depth[::2, :10] = math.inf
    source.depth[:, 25:, :9] = math.nan
    source.normals[:16] = math.nan
    source.depth[-1] = math.nan
    rng = np.random.default_rng(seed)
    batch = BatchAugmenter(32, ALL_TILTS).augment_batch(source, None, rng).samples
    assert batch.image.min() >= 0 and batch.image.max() <= 1
    torch.testing.assert_close(batch.image * 255, (batch.image * 255).round())
    assert batch.normals[:16].isnan().all() and batch.depth[-1].isnan().all()
    assert not batch.depth[1::2].isinf().any() and batch.depth[::2].isinf().any()


def test_twins_have_targets_of_their_first_views(make_room_batch):
    labeled = make_room_batch(48, count=8)
    photos = make_room_batch(32, count=4, high=(2, 2, 3))
    rng = np.random.default_rng(0)
    batch, twins, _ = BatchAugmenter(32, ALL_TILTS).augment_batch(labeled, photos, rng)
    assert len(batch.image) == 16 and twins.source_rows.tolist() == [6, 7, 8, 9]
    first = select_rows(batch, twins.source_rows)
    second = select_rows(batch, slice(12, None))
    difference = gather_columns(first.depth, twins.source_columns) - second.depth
    assert difference.isfinite().float().mean() > 0.5 and not difference.nan_to_num().any()
    torch.testing.assert_close(first.up[:, 2], second.up[:, 2])
    assert not torch.equal(gather_columns(first.image, twins.source_columns), second.image)


@pytest.mark.parametrize(
    ("labeled_count", "photo_count", "expected"),
    [(48, 24, range(36, 60)), (3, 1, [2, 3]), (1, 6, [0, 1, 2, 3])],
)
def test_twin_rows_span_last_samples_and_first_photos(labeled_count, photo_count, expected):
    assert list_twin_rows(labeled_count, photo_count) == list(expected)


def test_devices_together_augment_as_one_device(make_room_batch):
    def augment_rooms(count, **device_options):
        augmenter = BatchAugmenter(32, ALL_TILTS, **device_options)
        source = make_room_batch(32, count)
        return augmenter.augment_batch(source, None, np.random.default_rng(0)).samples

    combined = augment_rooms(8)
    for rank in 0, 1:
        expected = select_rows(combined, slice(rank, None, 2))
        actual = augment_rooms(4, rank=rank, device_count=2)
        torch.testing.assert_close(actual, expected, atol=0.005, rtol=0, equal_nan=True)


def test_masked_pixels_are_gray_and_have_no_targets(make_room_batch):
    source = make_room_batch(32, count=500)
    batch = masking.mask_batch(source, masking.sample_mask(create_sampler(500)), GRID)
    is_masked = batch.depth.isnan()
    assert torch.equal((batch.image == 128 / 255).all(1), is_masked)
    assert torch.equal(batch.normals.isnan().all(1), is_masked)
    assert torch.equal(batch.depth[~is_masked], source.depth[~is_masked])
    assert is_masked.any((1, 2)).float().mean() == pytest.approx(0.16, abs=0.05)
    assert not is_masked.all((1, 2)).any()


def test_headlamp_lights_only_indoors_and_night_only_outdoors(make_room_batch):
    batch = make_room_batch(32, count=2)
    batch.depth[1, :8] = math.inf
    probability_scale = torch.tensor(100.0)
    headlamp = lighting.sample_headlamp(create_sampler(2), probability_scale)
    gain = lighting.add_headlamp(batch.image, batch, headlamp, GRID) / batch.image
    nearest_pixel, farthest_pixel = batch.depth[0].argmin(), batch.depth[0].argmax()
    assert gain[0, 0].flatten()[nearest_pixel] > gain[0, 0].flatten()[farthest_pixel]
    assert (gain[1] == 1).all()
    night = lighting.add_night_sky(
        batch.image, batch, lighting.sample_night(create_sampler(2), probability_scale)
    )
    assert (night != batch.image).any((1, 2, 3)).tolist() == [False, True]


def test_rig_and_smear_stay_near_poles(make_room_batch):
    batch = make_room_batch(32, count=20)
    probability_scale = torch.tensor(100.0)
    with_rig = rig.draw_rig(
        batch.image, batch, rig.sample_rig(create_sampler(20), probability_scale), GRID
    )
    assert torch.equal(with_rig[:, :, :23], batch.image[:, :, :23])
    assert (with_rig != batch.image)[:, :, -1].all()
    image = torch.rand(20, 3, 32, 64, generator=torch.Generator().manual_seed(0))
    smeared = poles.smear_poles(
        image, poles.sample_poles(create_sampler(20), probability_scale), GRID
    )
    assert torch.equal(smeared[:, :, 6:-6], image[:, :, 6:-6])
    assert smeared[:, :, 0].std(-1).median() < 0.1 * image.std()
