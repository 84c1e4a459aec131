"""optonn.torch.Optics, for `make test-torch`."""

import copy
import io

import pytest
import support
from benches import GRID, PLAIN, RICH, powers, random_fields, simulate, spec

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.heavy


@pytest.fixture
def optonn():
    import optonn

    return optonn


def fields(*batch, seed=0):
    return torch.from_numpy(random_fields(*batch, seed=seed))


def assert_close(found, wanted, tolerance=2e-4):
    assert found.shape == wanted.shape
    assert (found - wanted).abs().max() <= tolerance * wanted.abs().max()


def loss_of(values):
    weights = torch.rand(values.shape, dtype=torch.float64, generator=torch.manual_seed(1))
    return (weights * (values.abs() ** 2 + (values * (1 + 2j)).real)).sum()


def gradients(loss, inputs, optics, **options):
    leaves = inputs, *optics.parameters()
    return torch.autograd.grad(loss, leaves, materialize_grads=True, **options)


@pytest.mark.parametrize("physics", ["sampled", "periodic"])
@pytest.mark.parametrize("path", [PLAIN, RICH, [{"gap": "1cm"}]], ids=["plain", "rich", "bare"])
def test_values_and_gradients_match_plain_pytorch(optonn, path, physics):
    optics = optonn.torch.Optics(spec(path, physics)).double()
    for inputs in fields(5).requires_grad_(), fields().requires_grad_():
        cases = [
            (optics(inputs, at), simulate(path, optics.phases, inputs, physics, at, torch))
            for at in (None, *optics.phases.keys() & {"a", "b"})
        ]
        cases.append((optics.readings(inputs), powers(cases[0][1], torch)))
        for found, wanted in cases:
            assert found.dtype == wanted.dtype
            assert_close(found, wanted)
            both = [
                gradients(loss_of(own), inputs, optics, retain_graph=True)
                for own in (found, wanted)
            ]
            for ours, theirs in zip(*both, strict=True):
                assert_close(ours, theirs)


@pytest.mark.parametrize(
    "sections",
    [
        {},
        {"camera": {"pitch": "20um", "size": [30, 36]}, "source": {"waist": "0.4mm"}},
        {"masks": {"fill_factor": 0.8, "unmodulated": 0.1}},
    ],
    ids=["plain", "camera", "panel"],
)
@pytest.mark.parametrize("output", ["forward", "readings"])
@pytest.mark.parametrize("physics", ["sampled", "faithful"])
def test_gradients_match_finite_differences(optonn, physics, output, sections):
    # One sample a pixel cannot carry the lens's light to a finer camera.
    path = PLAIN if physics == "sampled" and "camera" in sections else RICH
    optics, inputs = optonn.torch.Optics(spec(path, physics, **sections)), fields(3)
    send = getattr(optics, output)
    found = gradients(loss_of(send(inputs.requires_grad_())), inputs, optics)
    with torch.no_grad():
        for leaf, gradient in zip((inputs, *optics.parameters()), found, strict=True):
            step, losses = 0.02 * gradient / gradient.abs().max(), []
            for move in step, -2 * step, step:
                leaf.add_(move)
                losses.append(loss_of(send(inputs)))
            slope = (gradient.conj() * step).real.sum()
            assert float(losses[0] - losses[1]) / 2 == pytest.approx(float(slope), rel=5e-3)


def test_several_passes_share_one_backward_which_can_be_repeated(optonn):
    optics, inputs = optonn.torch.Optics(spec()), fields(4).requires_grad_()
    results = []
    for send in optics, lambda own: simulate(PLAIN, optics.phases, own, on=torch):
        first = send(inputs)
        with torch.no_grad():
            send(2 * inputs)
        loss = loss_of(send(first.conj())) + loss_of(send(inputs[:3] ** 2)) + loss_of(first)
        results.append([gradients(loss, inputs, optics, retain_graph=True) for _ in range(2)])
    for ours, theirs in zip(*(once + twice for once, twice in results), strict=True):
        assert_close(ours, theirs)
    loss = loss_of(optics(inputs))
    once, twice = (gradients(loss, inputs, optics, retain_graph=True) for _ in range(2))
    assert all(map(torch.equal, once, twice))


def test_inputs_of_any_type_and_layout(optonn):
    optics, whole = optonn.torch.Optics(spec()), fields(2, 3)
    for inputs, dtype in [
        (whole.cfloat().mT.contiguous().mT.conj(), torch.complex64),
        (whole[0, 0].expand(4, *GRID), torch.complex128),
        (whole.conj().imag, torch.complex128),
        (whole.real.float(), torch.complex64),
    ]:
        inputs = inputs.detach().requires_grad_()
        found, wanted = optics(inputs), simulate(PLAIN, optics.phases, inputs.cdouble(), on=torch)
        assert found.dtype == dtype
        assert_close(found, wanted)
        both = (gradients(own.mT.conj().sum().imag, inputs, optics) for own in (found, wanted))
        for ours, theirs in zip(*both, strict=True):
            assert_close(ours, theirs)
    assert_close(optics(whole.real > 0), optics((whole.real > 0).float()))
    empty = optics(whole[:0].requires_grad_())
    empty.abs().sum().backward()
    assert empty.shape == (0, 3, *GRID) and not optics.phases["a"].grad.any()
    with torch.inference_mode():
        assert not optics(whole).requires_grad


def test_a_frozen_mask_and_a_change_of_threads(optonn):
    optics, inputs, threads = optonn.torch.Optics(spec()), fields(5), torch.get_num_threads()
    optics.phases["a"].requires_grad_(False)
    loss = loss_of(optics(inputs))
    torch.set_num_threads(threads + 1)
    try:
        loss.backward()
    finally:
        torch.set_num_threads(threads)
    plain = loss_of(simulate(PLAIN, optics.phases, inputs, on=torch))
    assert_close(optics.phases["b"].grad, *torch.autograd.grad(plain, optics.phases["b"]))
    assert optics.phases["a"].grad is None


def test_eval_mode_rounds_and_train_mode_does_not(optonn, tmp_path):
    optics, inputs = optonn.torch.Optics(spec(masks={"levels": 4})), fields(2)
    with torch.no_grad():
        optics.phases["a"].copy_(fields().real)
    exact = {name: own.detach().clone() for name, own in optics.phases.items()}
    rounded = {
        name: ((own / (torch.pi / 2)).round() * torch.pi / 2).requires_grad_()
        for name, own in exact.items()
    }
    shown, wanted = optics.eval()(inputs), simulate(PLAIN, rounded, inputs, on=torch)
    assert_close(shown, wanted)
    optics.save(tmp_path / "run")
    assert_close(optics.train()(inputs), simulate(PLAIN, exact, inputs, on=torch))
    assert_close(optonn.torch.Optics(tmp_path / "run")(inputs), wanted)
    loss_of(shown).backward()
    assert_close(optics.phases["a"].grad, *torch.autograd.grad(loss_of(wanted), rounded["a"]))


def test_copies_and_state_dicts(optonn, run):
    optics, inputs = optonn.torch.Optics(run), torch.ones(24, 24)
    with torch.no_grad():
        optics.phases["shared.0"].add_(torch.arange(24))
    wanted, file, fresh = optics(inputs), io.BytesIO(), optonn.torch.Optics(run)
    torch.save(optics, file)
    fresh.load_state_dict(optics.state_dict())
    copies = (
        fresh,
        copy.deepcopy(optics),
        torch.load(io.BytesIO(file.getvalue()), weights_only=False),
    )
    with torch.no_grad():
        optics.phases["shared.0"].zero_()
    for other in copies:
        assert torch.equal(other(inputs), wanted)
        assert other.plane() == other.grid


def test_bad_arguments_are_refused(optonn):
    optics = optonn.torch.Optics(spec(masks={"index": 1.7, "extinction": 0.03}))
    spoiled = fields(2)
    spoiled[1, 2, 3] = torch.nan
    for message, call in [
        (r"\[1, 2, 3\] is NaN", lambda: optics(spoiled)),
        ("NaN", lambda: optics.readings(spoiled)),
        (r"give \[..., 20, 28\]", lambda: optics(torch.ones(28))),
        ("no mask 'c'", lambda: optics(fields(), at="c")),
        ("CPU tensors", lambda: optics(fields().to("meta"))),
        ("no gradient", lambda: optics.readings(torch.rand(6, 6, requires_grad=True))),
    ]:
        with pytest.raises(optonn.InputError, match=message):
            call()
    optics.phases["a"].data[0, 0] = torch.nan
    for training in True, False:
        with pytest.raises(optonn.InputError, match=r"mask a.*NaN"):
            optics.train(training)(fields())
    optics.phases["a"].data = torch.zeros(3, 3)
    with pytest.raises(optonn.InputError, match="mask a has the shape"):
        optics(fields())


@pytest.mark.parametrize("arms", ["combined", "gated"])
def test_ones_own_loss_trains_a_run_that_the_command_scores(optonn, arms, tmp_path):
    path = support.write_spec(tmp_path, readout={"arms": arms}, masks={"levels": 16})
    optics = optonn.torch.Optics(path, set={"tasks.first.decide": "max"})
    images, labels = map(torch.from_numpy, support.blobs(60, 3, (6, 6), 1))
    optimiser, losses = torch.optim.Adam(optics.parameters(), 0.1), []
    for _ in range(30):
        readings = optics.readings(images[:, None] / 255, "first")[:, :3]
        loss = torch.nn.functional.nll_loss((readings / readings.sum(1, True)).log(), labels.long())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 2
    assert optics.phases["second.0"].grad.any() == (arms == "combined")
    optics.eval().save(tmp_path / "run")
    readings = optics.readings(images, "first")[:, :3]
    accuracy = (readings.argmax(1) == labels).float().mean().item()
    assert support.optonn("eval", tmp_path / "run")["tasks"]["first"]["accuracy"] == accuracy == 1
