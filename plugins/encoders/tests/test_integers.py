"""Linear layers in integers, beside torch's own."""

import os
import subprocess
import sys

import pytest

torch = pytest.importorskip("torch")
integers = pytest.importorskip("textcat_encoders.integers")
pytestmark = pytest.mark.skipif(not integers.ARE_QUICKER, reason="this processor keeps to floats")


def layers(width, outputs, bias=True):
    torch.manual_seed(0)
    exact = torch.nn.Sequential(torch.nn.Linear(width, outputs, bias)).requires_grad_(False)
    return exact, integers.in_integers(exact)


@pytest.mark.parametrize(("width", "outputs", "bias"), [(384, 96, True), (7, 50, False)])
def test_products_are_close_whatever_the_shape_scale_and_batch(width, outputs, bias):
    exact, quick = layers(width, outputs, bias)
    tokens = torch.randn(3, 37, width) * torch.logspace(-6, 6, 37)[:, None]
    errors = (quick(tokens) - exact(tokens)).norm(dim=2) / exact(tokens).norm(dim=2)
    assert 0 < errors.max() < 1e-3
    assert torch.equal(quick(tokens[1, 5:8]), quick(tokens)[1, 5:8])


def test_the_largest_sums_do_not_overflow():
    exact, quick = layers(1536, 4)
    weight = exact[0].weight
    tokens = torch.cat([weight, -weight, 9 * torch.eye(2, 1536), torch.zeros(1, 1536)])
    torch.testing.assert_close(quick(tokens), exact(tokens), atol=1e-3, rtol=0)


@pytest.mark.skipif(not integers._IS_WIDE, reason="the tests above ran on AVX2")
def test_the_same_on_avx2():
    narrow = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    done = subprocess.run([sys.executable, "-m", "pytest", __file__], env=narrow, stdout=-1)
    assert b"3 passed, 1 skipped" in done.stdout
