"""Calibration files of every syntax, read into nested dictionaries."""

import json
import re
import tarfile
import tomllib
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.files import read_text

Document = dict[str, Any]

SUFFIXES = (".toml", ".yml", ".yaml", ".xml", ".json", ".txt", ".ini", ".npz", ".gz")
LARGEST_FILE = 4_000_000
"""Bytes of text. A calibration with every image point saved beside it stays under one megabyte."""

_MOST_NUMBERS = 64
_SYNTAX_ERRORS = (
    ValueError, RuntimeError, EOFError, yaml.YAMLError, ElementTree.ParseError, tarfile.TarError,
    zipfile.BadZipFile, zlib.error,
)  # fmt: skip


def read_documents(path: Path) -> list[Document]:
    """What a file holds: one document, or one a camera for ROS's ost.txt and its archive."""
    try:
        if path.suffix.lower() == ".npz":
            return [_npz(path)]
        if path.suffix.lower() == ".gz":
            return _ros_archive(path)
        if path.stat().st_size > LARGEST_FILE:
            raise AptuiError(f"{path} is too large for a calibration (the limit is 4 MB). Check the path.")
        return _parse(read_text(path).lstrip("\ufeff \r\n"), path.suffix.lower())
    except OSError as error:
        raise AptuiError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
    except _SYNTAX_ERRORS as error:
        cause = " ".join(str(error).split())[:160]
        raise AptuiError(f"{path} is damaged or not a calibration ({cause}). Save it again.") from error


def _parse(text: str, suffix: str) -> list[Document]:
    if text.startswith("<"):
        documents = [_xml(ElementTree.fromstring(text))]
    elif re.search(r"^camera matrix\s*$", text, re.MULTILINE):
        documents = _ost(text)
    elif suffix == ".toml" or re.search(r"^matrix *= *\[", text, re.MULTILINE):
        documents = [tomllib.loads(text)]
    elif suffix in (".txt", ".ini") and not text.startswith("%YAML"):
        documents = []
    else:
        with suppress(json.JSONDecodeError):  # OpenCV's JSON is not always valid, but it is valid YAML
            return [document] if isinstance(document := json.loads(text), dict) else []
        # OpenCV's "%YAML:1.0" is not YAML. The base loader ignores its tags.
        plain = re.sub(r"^%YAML.*", "", text, flags=re.MULTILINE).replace("\t", " ")
        documents = list(yaml.load_all(plain, yaml.BaseLoader))
    return [document for document in documents if isinstance(document, dict)]


def _xml(element: ElementTree.Element) -> Any:
    return {child.tag: _xml(child) for child in element} if len(element) else (element.text or "").strip().strip('"')


def _ost(text: str) -> list[Document]:
    """ROS's older format: a heading on one line, and its numbers on the next."""
    keys = {"camera matrix": "k", "distortion": "d", "rectification": "r", "projection": "p"}
    documents: list[Document] = []
    key = ""
    for line in filter(None, (line.partition("#")[0].strip() for line in text.splitlines())):
        if line == "[image]":
            documents.append({})
        elif documents and line.startswith("["):
            documents[-1]["camera_name"] = line.strip("[]")
        elif line[0].isalpha():
            key = keys.get(line, line)
        elif documents:
            documents[-1][key] = f"{documents[-1].get(key, '')} {line}"
    return documents


def _npz(path: Path) -> Document:
    """Only the small arrays, since rectification maps are often saved beside them."""
    document = {}
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.file_size <= 1024:
                with archive.open(member) as file:
                    try:
                        document[Path(member.filename).stem] = np.lib.format.read_array(file).tolist()
                    except ValueError:
                        continue  # a pickled object
    return document


def _ros_archive(path: Path) -> list[Document]:
    """The calibrationdata.tar.gz that ROS's calibrator saves."""
    with tarfile.open(path) as archive:
        for member in archive:
            if Path(member.name).name == "ost.txt" and member.size < LARGEST_FILE and member.isfile():
                file = archive.extractfile(member)
                return _ost(file.read().decode()) if file else []
    return []


def numbers(value: object, what: str, *counts: int) -> Floats:
    """The finite numbers in a matrix however it was saved, flat. There must be one of `counts` of them."""
    found: list[float] = []
    pending = [value]
    for _ in range(4 * _MOST_NUMBERS):  # bounded, since YAML's aliases can nest without end
        if not pending:
            break
        item = pending.pop()
        if isinstance(item, dict):
            pending.append(item.get("data"))
        elif isinstance(item, list):
            pending += item[:_MOST_NUMBERS][::-1]
        elif item is None:
            raise ValueError(f"{what} is missing")
        else:
            try:
                found += map(float, str(item).replace(",", " ").split())
            except ValueError:
                raise ValueError(f"{what} holds {str(item)[:20]!r}, which is not a number") from None
    if pending or len(found) not in counts:
        raise ValueError(f"{what} has {len(found)} numbers instead of {' or '.join(map(str, counts))}")
    if not (np.abs(found) < 1e12).all():
        raise ValueError(f"{what} holds a number that is not finite")
    return np.array(found)
