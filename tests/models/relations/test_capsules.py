import math

import numpy as np
import pytest
import torch

from scenecaps.models.relations.capsules import (
    OpenRouting,
    PrimaryCapsules,
    SelfAttentionRouting,
    lengths,
    squash,
)
from scenecaps.models.relations.losses import LossSettings, group_loss, margin_losses


def test_squash_of_a_3_4_5_triangle():
    # 1 - exp(-5) = 0.993262, times the direction (0.6, 0.8).
    assert squash(torch.tensor([3.0, 4.0])).tolist() == pytest.approx([0.595957, 0.794610], abs=1e-6)


def test_squash_of_zero_is_zero_with_a_finite_gradient():
    zero = torch.zeros(4, requires_grad=True)
    lengths(squash(zero)).backward()
    assert squash(zero).tolist() == [0, 0, 0, 0]
    assert zero.grad.isfinite().all()


def test_primary_capsules_are_linear_then_leaky_relu_then_squash():
    layer = PrimaryCapsules(1, capsules=2, size=2)
    layer.linear.weight.data = torch.tensor([[3.0], [4.0], [-5.0], [0.0]])
    layer.linear.bias.data.zero_()
    # The second capsule is (-1, 0) after the leak of 0.2, and 1 - exp(-1) = 0.632121.
    assert layer(torch.ones(1, 1)).flatten().tolist() == pytest.approx(
        [0.595957, 0.794610, -0.632121, 0], abs=1e-6
    )


def test_routing_of_a_case_worked_by_hand():
    routing = SelfAttentionRouting(inputs=2, input_size=1, outputs=2, output_size=1)
    routing.weight.data = torch.tensor([[1.0, 1.0], [1.0, -1.0]]).view(2, 1, 1, 2)
    # Both inputs vote 1 for output 0; for output 1 they vote 1 and -1. Agreements are 2 and 0, so each
    # couples to output 0 with e²/(e² + 1) = 0.880797. Output 0 is 1 - exp(-1.761594); output 1 cancels.
    assert routing(torch.ones(1, 2, 1)).flatten().tolist() == pytest.approx([0.828229, 0], abs=1e-6)


def routed_as_the_paper_writes_it(primary, weight, prior):
    """Eqs. 5 to 8 for one pair, with the full N x N attention matrices."""
    inputs, _, size, outputs = weight.shape
    votes = [np.array([primary[i] @ weight[i, :, :, k] for i in range(inputs)]) for k in range(outputs)]
    attention = np.array([(u @ u.T / math.sqrt(size)).sum(axis=1) for u in votes])  # [K, N]
    coupling = np.exp(attention) / np.exp(attention).sum(axis=0)
    totals = [votes[k].T @ (coupling[k] + prior[:, k]) for k in range(outputs)]
    return np.array([(1 - 1 / math.exp(np.linalg.norm(s))) * s / np.linalg.norm(s) for s in totals])


def test_routing_equals_the_papers_equations():
    torch.manual_seed(0)
    routing = SelfAttentionRouting(inputs=6, input_size=3, outputs=5, output_size=4)
    routing.prior.data.normal_()
    primary = torch.randn(200, 6, 3)  # more pairs than one chunk holds
    weight, prior = routing.weight.detach().double().numpy(), routing.prior.detach().double().numpy()
    expected = [routed_as_the_paper_writes_it(pair, weight, prior) for pair in primary.double().numpy()]
    np.testing.assert_allclose(routing(primary).detach(), expected, atol=1e-5)


def test_an_open_head_routes_its_own_predicates_as_the_paper_does():
    torch.manual_seed(0)
    routing = OpenRouting((6, 3, 4), known=4, label_size=9, width=5, noise=0.3).eval()
    routing.vectors.normal_()
    routing.prior.data.normal_()
    codes = torch.cat([routing.background, routing.code(3 * (routing.vectors - routing.vectors.mean(dim=0)))])
    weight, prior = (
        (one @ codes.T / 5**0.5).detach().double().numpy() for one in (routing.weight, routing.prior)
    )
    primary, phrases = torch.randn(7, 6, 3), torch.randn(3, 9)
    expected = [routed_as_the_paper_writes_it(pair, weight, prior) for pair in primary.double().numpy()]
    capsules = routing(primary, phrases).detach()
    np.testing.assert_allclose(capsules[:, :5], expected, atol=1e-5)
    torch.testing.assert_close(routing(primary, phrases[2:]).detach()[:, 5], capsules[:, 7])


LENGTHS = torch.tensor([[0.9, 0.1], [0.6, 0.4], [0.8, 0.2], [0.7, 0.3]])
TARGETS = torch.tensor([0, 0, 0, 1])
SIZES = torch.tensor([3, 1])
# Pair 1: 0.2² + 0.15 * 0.2² = 0.046. Pair 3: 0.5² + 0.15 * 0.5² = 0.2875. The others are inside both margins.
LOSSES = [0, 0.046, 0, 0.2875]


def test_margin_losses():
    assert margin_losses(LENGTHS, TARGETS, LossSettings()).tolist() == pytest.approx(LOSSES, abs=1e-6)


def test_a_spared_capsule_may_be_long():
    spared = torch.tensor([[False, True]] * 4)
    assert margin_losses(LENGTHS, TARGETS, LossSettings(), spared).tolist() == pytest.approx(
        [0, 0.04, 0, 0.2875]
    )


def test_an_open_background_pair_pays_only_for_its_own_capsule():
    losses = margin_losses(LENGTHS, TARGETS, LossSettings(open_background=True))
    assert losses.tolist() == pytest.approx([0, 0.04, 0, 0.2875], abs=1e-6)


def test_the_ranking_term_compares_a_related_pairs_predicates():
    lengths, targets = torch.tensor([[0.1, 0.9, 0.2], [0.9, 0.1, 0.2]]), torch.tensor([1, 0])
    # Both pairs are inside the margins. The first has logits 1.8 and 0.4: log(1 + exp(-1.4)) = 0.220417.
    losses = margin_losses(lengths, targets, LossSettings(ranking_weight=2, temperature=0.5))
    assert losses.tolist() == pytest.approx([0.440834, 0], abs=1e-5)


@pytest.mark.parametrize(
    ("power", "expected"),
    [
        (0, (0.046 / 3 + 0.2875) / 2),  # GroupLoss
        (1, (0.046 + 0.2875) / 4),  # the margin loss
        (0.5, (3**0.5 * 0.046 / 3 + 0.2875) / (3**0.5 + 1)),
    ],
)
def test_group_loss(power, expected):
    assert group_loss(torch.tensor(LOSSES), TARGETS, SIZES, power).item() == pytest.approx(expected)


def test_a_predicate_absent_from_the_batch_is_no_group():
    loss = group_loss(torch.tensor(LOSSES), TARGETS, torch.tensor([3, 1, 0]), 0)
    assert loss.item() == pytest.approx((0.046 / 3 + 0.2875) / 2)


def test_parts_of_a_split_batch_add_up_to_its_loss():
    parts = [
        group_loss(torch.tensor(LOSSES)[rows], TARGETS[rows], SIZES, 0) for rows in (slice(2), slice(2, 4))
    ]
    assert sum(parts).item() == pytest.approx((0.046 / 3 + 0.2875) / 2)
