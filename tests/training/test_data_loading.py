import json
from itertools import islice

import numpy as np
import pytest
import torch

from panodepth.datasets.rendered import RenderedSet
from panodepth.training.batch import LoadedBatch
from panodepth.training.data_echoing import append_echoes, augment_echoes
from panodepth.training.data_loading import (
    Draw,
    TrainingDataset,
    choose_source_height,
    generate_draws,
)


def test_draws_cover_each_pass_and_resume():
    draws = list(islice(generate_draws(lambda: [0, 1, 2, 3, 4], seed=0, skip_count=0), 15))
    assert sorted(draws[5:10]) == [(index, 1) for index in range(5)]
    resumed = generate_draws(lambda: [0, 1, 2, 3, 4], seed=0, skip_count=7)
    assert list(islice(resumed, 8)) == draws[7:]


def test_new_samples_are_drawn_before_repeats(monkeypatch):
    monkeypatch.setattr("panodepth.training.data_loading.MAX_ROUND_LENGTH", 2)
    indices = [0, 1]
    draws = generate_draws(lambda: indices, seed=0, skip_count=0)
    assert sorted(islice(draws, 2)) == [(0, 0), (1, 0)]
    indices += [2, 3]
    assert sorted(islice(draws, 2)) == [(2, 0), (3, 0)]


@pytest.mark.parametrize(("network_height", "expected"), [(16, 24), (24, 32), (64, 64)])
def test_source_height_is_clamped_to_network_range(rendered_dataset, network_height, expected):
    assert choose_source_height([RenderedSet(rendered_dataset)], network_height) == expected


def test_render_supplies_up_vector_of_its_camera(rendered_dataset):
    samples = TrainingDataset([RenderedSet(rendered_dataset)], height=16)
    for index in samples.list_indices():
        camera_to_world = json.loads((rendered_dataset / f"{index:06d}.json").read_text())[
            "rotation"
        ]
        up = samples[Draw(index, repeat_count=0)].up
        np.testing.assert_allclose(np.array(camera_to_world) @ up.numpy(), [0, 0, 1], atol=1e-6)


def test_each_batch_is_followed_by_echoes_of_earlier_ones():
    batches = [LoadedBatch(*[torch.tensor([index])] * 5) for index in range(6)]
    echoed = list(append_echoes(batches, echo_count=3, rng=np.random.default_rng(0)))
    for index, batch in enumerate(echoed):
        assert len(batch.sample_index) == 4
        assert batch.sample_index[0] == batch.sample_index.max() == index
    assert len(echoed[-1].sample_index.unique()) > 1


def test_varied_echoes_show_same_room(make_room_batch):
    source = make_room_batch(32, count=6)
    batch = augment_echoes(source, echo_count=2, rng=np.random.default_rng(0))
    assert (batch.image != source.image).any((1, 2, 3)).tolist() == [False] * 2 + [True] * 4
    torch.testing.assert_close(batch.depth.sort(2).values, source.depth.sort(2).values)
