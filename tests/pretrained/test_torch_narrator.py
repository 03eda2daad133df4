import json
import shutil
import string
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from fnmatch import fnmatch

import huggingface_hub
import pytest
import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from scenecaps.core.errors import ModelError
from scenecaps.core.threads import run_until
from scenecaps.pretrained.chat import MIN_P
from scenecaps.pretrained.narration import PROMPT
from scenecaps.pretrained.narrators import load_narrator

RED, BLUE = (Image.new("RGB", (40, 30), colour) for colour in ("red", "blue"))
WORDS = ["yes", "no", "dog", "cat", "runs", "sits", "a", "red", "on", "grass", *string.ascii_uppercase]
VOCABULARY = ["<unk>", "</s>", "<image>", "<think>", "</think>", ".", *(f"▁{word}" for word in WORDS)]
REPLY_TOKENS = 8
TEMPLATE = "<image> {{ messages[0].content[1].text }} A:"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A tiny random LLaVA, in shards."""
    words = Tokenizer(models.WordLevel({word: number for number, word in enumerate(VOCABULARY)}, "<unk>"))
    words.pre_tokenizer, words.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="</s>", extra_special_tokens={"image_token": "<image>"}
    )
    pixels = transformers.CLIPImageProcessor(size={"shortest_edge": 16}, crop_size=16)
    processor = transformers.LlavaProcessor(
        pixels, tokenizer, 8, "default", TEMPLATE, num_additional_image_tokens=1
    )
    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.LlavaConfig(
        vision_config=transformers.CLIPVisionConfig(**small, image_size=16, patch_size=8),
        text_config=transformers.LlamaConfig(
            **small, vocab_size=len(VOCABULARY), eos_token_id=1, initializer_range=0.4
        ),
        image_token_index=2,
        vision_feature_layer=-1,
    )
    torch.manual_seed(0)
    model = transformers.LlavaForConditionalGeneration(config)
    # A publisher's settings, which must not count.
    model.generation_config.update(do_sample=True, temperature=0.1, top_k=1, repetition_penalty=9.0)
    folder = tmp_path_factory.mktemp("llava")
    model.save_pretrained(folder, max_shard_size="20KB")
    processor.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def narrator(folder):
    """It writes only words, so that its sentences can be tokenised again."""
    narrator = load_narrator(str(folder), "cpu")
    others = torch.arange(len(VOCABULARY) - len(WORDS))
    narrator.model.lm_head.register_forward_hook(
        lambda layer, inputs, logits: logits.index_fill(-1, others, -99)
    )
    return narrator


@pytest.fixture(autouse=True)
def short_replies(monkeypatch):
    monkeypatch.setattr("scenecaps.pretrained.torch_narrator.REPLY_TOKENS", REPLY_TOKENS)


@pytest.fixture
def copied(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def next_chances(narrator, text):
    """Straight from the model."""
    inputs = narrator.processor(text=text, images=RED, return_tensors="pt")
    return narrator.model(**inputs).logits[0, -1].softmax(-1).double().numpy()


@pytest.fixture
def dictate(narrator, request):
    """Makes the model write these tokens, and then the last for ever. Gives its steps."""

    def start(*tokens):
        steps = []

        def replace(layer, inputs, logits):
            steps.append(tokens[min(len(steps), len(tokens) - 1)])
            return torch.zeros_like(logits).index_fill(-1, torch.tensor(VOCABULARY.index(steps[-1])), 50)

        request.addfinalizer(narrator.model.lm_head.register_forward_hook(replace).remove)
        return steps

    return start


def test_the_likeliest_sentence_and_the_samples_follow_the_models_chances(narrator):
    sentences = narrator.look(RED).sentences()
    assert len({sentence.text for sentence in sentences}) == 5
    for number, (text, tokens) in enumerate(sentences):
        assert tokens
        for start, end, chance in tokens[:4]:
            chances = next_chances(narrator, f"<image> {PROMPT} A: {text[:start]}".strip())
            (token,) = narrator.tokenizer.encode(text[start:end].strip())
            assert chance == pytest.approx(chances[token], 1e-3)
            assert chance >= chances.max() * (MIN_P if number else 0.999)


def test_a_photo_gives_the_same_in_any_thread_and_leaves_the_programs_seed_alone(narrator):
    state = torch.get_rng_state()
    with ThreadPoolExecutor(3) as pool:
        red, blue, again = pool.map(lambda photo: narrator.look(photo).sentences(), [RED, BLUE, RED])
    assert red == again != blue
    assert torch.equal(state, torch.get_rng_state())


def test_weighing(narrator):
    narration = narrator.look(RED)
    text, tokens = narration.weigh("  dog runs ")
    assert [text[start:end] for start, end, _ in tokens] == ["dog", " runs"]
    expected = [
        next_chances(narrator, f"<image> {PROMPT} A:{before}")[VOCABULARY.index(word)]
        for before, word in (("", "▁dog"), (" dog", "▁runs"))
    ]
    assert [token.chance for token in tokens] == pytest.approx(expected, 1e-3)
    assert narration.weigh(" ") == (" ", ())
    assert len(narration.weigh("a <image> \ud800").tokens) == 3


def test_agreement(narrator):
    yes, no = next_chances(narrator, "<image> a dog Answer yes or no. A:")[6:8]
    shares = narrator.look(RED).agreement(["a dog", "a <image> cat"])
    assert shares[0] == pytest.approx(yes / (yes + no), 1e-3)
    assert shares[1] != shares[0]


def test_the_vision_tower_runs_once_a_photo(narrator):
    passes = []
    with (
        narrator.model.get_encoder(modality="image")
        .get_input_embeddings()
        .register_forward_hook(lambda *_: passes.append(1))
    ):
        narration = narrator.look(RED)
        narration.weigh("a dog")
        narration.agreement(["a dog", "a cat"])
    assert len(passes) == 1


def test_thinking_has_room_and_writing_stops_after_a_sentence(narrator, dictate):
    steps = dictate("<think>", *["▁cat"] * REPLY_TOKENS, "</think>", "▁a", "▁dog", ".", "▁sits")
    assert [sentence.text for sentence in narrator.look(RED).sentences()] == ["a dog."] * 5
    assert steps.count("▁sits") == 2


def test_rambling_is_cut_off(narrator, dictate):
    steps = dictate("▁a")
    assert narrator.look(RED).sentences()[0].text.split() == ["a"] * REPLY_TOKENS
    assert len(steps) == REPLY_TOKENS


def test_silence_is_an_error(narrator, dictate):
    dictate("</s>")
    with pytest.raises(ModelError, match="gave no sentence"):
        narrator.look(RED).sentences()


def test_outputs_that_overflow_are_an_error(narrator):
    with (
        narrator.model.lm_head.register_forward_hook(lambda layer, inputs, logits: logits * torch.nan),
        pytest.raises(ModelError, match=r"failed \(its outputs are not numbers\)"),
    ):
        narrator.look(RED).sentences()


def test_abandoned_work_stops(narrator):
    abandoned = threading.Event()
    abandoned.set()
    with pytest.raises(CancelledError):
        run_until(abandoned, narrator.look(RED).sentences)


@pytest.mark.parametrize(
    ("gone", "words"),
    [("config.json", "no config.json"), ("chat_template.*", "no chat model"), ("model-00001*", "be loaded")],
)
def test_an_incomplete_folder(copied, gone, words):
    next(copied.glob(gone)).unlink()
    with pytest.raises(ModelError, match=words):
        load_narrator(str(copied), "cpu")


def test_a_pickle_is_not_loaded(narrator, copied):
    for file in copied.glob("model*"):
        file.unlink()
    torch.save(narrator.model.state_dict(), copied / "pytorch_model.bin")
    with pytest.raises(ModelError, match="cannot be loaded"):
        load_narrator(str(copied), "cpu")


def test_a_models_own_code_is_not_run(copied, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda question: "yes")
    (copied / "own.py").write_text(f"open({str(copied / 'ran')!r}, 'w')")
    config = json.loads((copied / "config.json").read_text())
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (copied / "config.json").write_text(json.dumps(config | own))
    with pytest.raises(ModelError, match="own code is never run"):
        load_narrator(str(copied), "cpu")
    assert not (copied / "ran").exists()


@pytest.fixture
def fetched(copied, tmp_path, monkeypatch):
    """A hub whose every model is the copied folder. Gives the names of the files that it served."""
    snapshot, served = tmp_path / "snapshot", []
    snapshot.mkdir()

    def download(name, allow_patterns):
        for file in copied.iterdir():
            if any(fnmatch(file.name, pattern) for pattern in allow_patterns):
                served.append(file.name)
                shutil.copy(file, snapshot)
        return snapshot

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda _, file, **__: str(snapshot / file))
    return served


def test_shards_are_downloaded_once_and_again_if_one_is_missing(copied, fetched, tmp_path):
    wanted = sorted(file.name for file in copied.iterdir())
    for unwanted in ("own.py", "pytorch_model.bin", "consolidated.safetensors"):
        (copied / unwanted).touch()
    for _ in range(2):
        load_narrator("some/model", "cpu")
    assert sorted(fetched) == wanted
    next(tmp_path.glob("snapshot/model-00002*")).unlink()
    load_narrator("some/model", "cpu")
    assert len(fetched) > len(wanted)


def test_a_model_for_another_job_is_refused_before_its_weights_are_fetched(copied, fetched):
    (copied / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(ModelError, match="no image-text-to-text model of the type 'bert'"):
        load_narrator("some/model", "cpu")
    assert not [name for name in fetched if name.endswith(".safetensors")]
