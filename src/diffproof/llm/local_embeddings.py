"""A sentence-embedding model in ONNX form, run on this machine's processor."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from diffproof.core.errors import ModelError, UsageError
from diffproof.workspace import threads
from diffproof.workspace.folders import cache_folder

DEFAULT = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # Best first.
MAX_TOKENS = 128
# A model trained on prose reads `parseConfig(` best as "parse Config".
BREAKS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


class LocalEmbedder:
    """`model` is a folder, a Hugging Face repository, or "" for the default."""

    free = True

    def __init__(self, model: str, offline: bool) -> None:
        self._model, self._offline = model or DEFAULT, offline
        self.name = f"local:{self._model}"
        self._given = model.startswith(("/", "~"))
        if not self._given and not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", self._model):
            raise UsageError(
                f"'{model}' is neither a full path nor a model's name.",
                "Write `embedding_model` as local:/FOLDER or local:OWNER/NAME.",
            )
        downloads = cache_folder(None).parent / "models"
        self.folder = Path(model).expanduser() if self._given else downloads / self._model

    def fetch(self) -> None:
        if self._given or self._weights():
            return
        if self._offline:
            raise ModelError(
                f"{self._model} is not on this machine, and `offline` is on.",
                "Index once with it off, or set `embedding_model` to local:/FOLDER.",
            )
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
        import httpx2
        from huggingface_hub import hf_hub_download, model_info

        revision = DEFAULT_REVISION if self._model == DEFAULT else None
        try:
            about = model_info(self._model, revision=revision, timeout=15)
            there = {file.rfilename for file in about.siblings or ()}
            for name in [TOKENIZER, *[name for name in WEIGHTS if name in there][:1]]:
                hf_hub_download(self._model, name, revision=about.sha, local_dir=self.folder)
        except (OSError, ValueError, httpx2.HTTPError) as error:
            raise ModelError(
                f"Cannot download {self._model} ({type(error).__name__}).",
                "Check the name and the network, or set `embedding_model` to local:/FOLDER.",
            ) from error

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        import numpy

        tokenizer, session = self._loaded
        inputs = [given.name for given in session.get_inputs()]

        # One text at a time: in a batch, a quantized model's result depends on the other texts.
        def one(text: str) -> bytes:
            ids = numpy.array([tokenizer.encode(BREAKS.sub(" ", text)).ids], numpy.int64)
            known = {"input_ids": ids, "attention_mask": numpy.ones_like(ids)}
            feed = {name: known.get(name, numpy.zeros_like(ids)) for name in inputs}
            mean = numpy.atleast_2d(session.run(None, feed)[0][0]).mean(axis=0)
            return bytes((mean / numpy.linalg.norm(mean)).astype("<f4").tobytes())

        return threads.each(one, texts, os.cpu_count() or 1)

    def _weights(self) -> Path | None:
        there = (self.folder / name for name in WEIGHTS if (self.folder / name).is_file())
        return next(there, None) if (self.folder / TOKENIZER).is_file() else None

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        if not (weights := self._weights()):
            raise ModelError(
                f"{self.folder} does not hold {TOKENIZER} and {WEIGHTS[1]}.",
                "Name a model in ONNX form, and run `diffproof index`.",
            )
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is on by default, and starts on import.
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer, Truncation

        how = onnxruntime.SessionOptions()
        how.intra_op_num_threads, how.log_severity_level = 1, 3
        try:
            tokenizer = Tokenizer.from_file(self.folder / TOKENIZER)
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MAX_TOKENS)
            session = onnxruntime.InferenceSession(weights, how, ["CPUExecutionProvider"])
            return tokenizer.compile(), session
        except Exception as error:  # Neither library's errors have a narrower base.
            raise ModelError(
                f"The model in {self.folder} cannot be loaded.",
                "Delete or replace that folder, and run `diffproof index`.",
            ) from error
