"""The library on disk: one SQLite file that any number of runs share."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

from filelock import FileLock

from paperloop.errors import PaperloopError
from paperloop.files import check_format, file_digest
from paperloop.library.blocks import Parsed
from paperloop.library.chunk import Chunk
from paperloop.records import Paper
from paperloop.text import terms

FORMAT = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT, digest TEXT);
CREATE TABLE documents (id INTEGER PRIMARY KEY, key TEXT UNIQUE, title TEXT, opening TEXT, ocr INTEGER,
                        notes TEXT, refs TEXT);
CREATE TABLE chunks (document INTEGER, position INTEGER, page INTEGER, section TEXT, kind TEXT, text TEXT,
                     label TEXT, terms TEXT, continues INTEGER, PRIMARY KEY (document, position));
CREATE VIRTUAL TABLE document_terms USING fts5(
    title, body, content='', tokenize="unicode61 remove_diacritics 0 tokenchars '.'");
CREATE TABLE vectors (key TEXT PRIMARY KEY, vector BLOB);
CREATE TABLE papers (id TEXT PRIMARY KEY, record TEXT);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_IN = "IN (SELECT value FROM json_each(?))"


@dataclass
class Document:
    id: int
    title: str
    opening: str  # the abstract, or failing that the first prose
    ocr: bool
    notes: list[str]


class Store:
    def __init__(self, home: Path) -> None:
        self.path = home / "library.db"
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / "library.lock"), self._open() as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            check_format(self.path, version, FORMAT)
            if version == 0:
                db.execute("PRAGMA journal_mode = WAL")
                db.executescript(_SCHEMA)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=120)) as db, db:
                yield db
        except sqlite3.DatabaseError as error:
            remedy = "Free some space" if "disk" in str(error) else "Move it away to start a new one"
            raise PaperloopError(f"The library {self.path} cannot be used: {error}. {remedy}.") from None

    def digests(self, paths: list[Path]) -> dict[Path, str | OSError]:
        """Each file's content digest, computed again only when its size or times changed."""
        found: dict[Path, str | OSError] = {}
        fresh = []
        with self._open() as db:
            for path in paths:
                try:
                    stat, name = path.stat(), bytes(path.absolute())
                    stamp = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
                    row = db.execute("SELECT stamp, digest FROM files WHERE path = ?", (name,)).fetchone()
                    if not row or row[0] != stamp:
                        row = (stamp, file_digest(path))
                        fresh.append((name, *row))
                    found[path] = row[1]
                except OSError as error:
                    found[path] = error
            if fresh:
                db.executemany("REPLACE INTO files VALUES (?, ?, ?)", fresh)
        return found

    def documents(self, keys: Iterable[str]) -> dict[str, Document]:
        with self._open() as db:
            query = f"SELECT key, id, title, opening, ocr, notes FROM documents WHERE key {_IN}"
            rows = db.execute(query, (json.dumps(list(keys)),))
            return {key: Document(n, t, o, bool(ocr), json.loads(notes)) for key, n, t, o, ocr, notes in rows}

    def add(self, key: str, parsed: Parsed, chunks: list[Chunk]) -> None:
        prose = [block for block in parsed.blocks if block.kind == "text" and len(block.text) > 150]
        opening = [b for b in prose if b.section == "Abstract"] or prose or parsed.blocks
        summary = " ".join(block.text for block in opening[:3])[:1500]
        with self._open() as db:
            values = (key, parsed.title, summary, parsed.ocr, json.dumps(parsed.notes), parsed.references)
            added = db.execute("INSERT OR IGNORE INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)
            if not added.rowcount:  # another run got there first
                return
            rows = [(added.lastrowid, position, *astuple(chunk)) for position, chunk in enumerate(chunks)]
            db.executemany("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            indexed = (added.lastrowid, " ".join(terms(parsed.title)), " ".join(c.terms for c in chunks))
            db.execute("INSERT INTO document_terms (rowid, title, body) VALUES (?, ?, ?)", indexed)

    def chunks(self, document: int) -> list[Chunk]:
        with self._open() as db:
            rows = db.execute("SELECT * FROM chunks WHERE document = ? ORDER BY position", (document,))
            return [Chunk(*row[2:]) for row in rows]

    def references(self, document: int) -> str:
        with self._open() as db:
            return db.execute("SELECT refs FROM documents WHERE id = ?", (document,)).fetchone()[0]

    def best_documents(self, wanted: list[str], among: Iterable[int], limit: int) -> dict[int, float]:
        """Rank whole documents by BM25."""
        if not wanted:
            return {}
        match = " OR ".join(f'"{term}"' for term in dict.fromkeys(wanted))
        query = (
            "SELECT rowid, -bm25(document_terms, 3, 1) AS score FROM document_terms "
            f"WHERE document_terms MATCH ? AND +rowid {_IN} ORDER BY score DESC LIMIT ?"
        )
        with self._open() as db:
            return dict(db.execute(query, (match, json.dumps(list(among)), limit)))

    def vectors(self, keys: list[str]) -> dict[str, bytes]:
        with self._open() as db:
            return dict(db.execute(f"SELECT key, vector FROM vectors WHERE key {_IN}", (json.dumps(keys),)))

    def add_vectors(self, vectors: dict[str, bytes]) -> None:
        with self._open() as db:
            db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())

    def record(self, papers: list[Paper]) -> None:
        with self._open() as db:
            db.executemany("REPLACE INTO papers VALUES (?, ?)", [(p.id, p.model_dump_json()) for p in papers])

    def recorded(self, ids: list[str]) -> list[Paper]:
        with self._open() as db:
            rows = db.execute(f"SELECT record FROM papers WHERE id {_IN}", (json.dumps(ids),))
            return [Paper.model_validate_json(row[0]) for row in rows]
