"""Small raw files of several makers, each with only what LibRaw needs to know and open it."""

import io
import struct

import numpy as np
import tifffile

WIDTH, HEIGHT = 640, 480


def crw(jpeg):
    """Canon's CIFF is a heap of records, with their table at its end."""
    records = {
        0x2005: bytes(1000),
        0x2007: jpeg,
        0x080A: b"Canon\0Canon PowerShot G2\0".ljust(80, b"\0"),
        0x1810: struct.pack("<IIfI", WIDTH, HEIGHT, 1, 0),
        0x1031: struct.pack("<17H", 34, WIDTH, HEIGHT, 1, 1, 0, 0, WIDTH - 1, HEIGHT - 1, *[0] * 8),
    }
    heap, table = b"", struct.pack("<H", len(records))
    for kind, data in records.items():
        heap, table = heap + data, table + struct.pack("<HII", kind, len(data), len(heap))
    return b"II\x1a\0\0\0HEAPCCDR".ljust(26, b"\0") + heap + table + struct.pack("<I", len(heap))


def rwl(jpeg):
    """Leica's is Panasonic's RW2, a TIFF with other tags and another magic number."""
    make, start = b"LEICA\0\0\0D-LUX 4\0", 8 + 2 + 12 * 8 + 4
    entries = [
        (0x1, 7, 4, 0x30313330),
        (0x2, 3, 1, WIDTH),
        (0x3, 3, 1, HEIGHT),
        (0x9, 3, 1, 1),
        (0x2E, 7, len(jpeg), start + len(make)),
        (0x10F, 2, 6, start),
        (0x110, 2, 8, start + 8),
        (0x118, 4, 1, start + len(make) + len(jpeg)),
    ]
    table = struct.pack("<H", len(entries)) + b"".join(struct.pack("<HHII", *one) for one in entries)
    return b"IIU\0\x08\0\0\0" + table + bytes(4) + make + jpeg + bytes(2 * WIDTH * HEIGHT)


def bright_top():
    cells = np.full((HEIGHT, WIDTH), 2000, "<u2")
    cells[: HEIGHT // 2] = 30000
    return cells


def hasselblad():
    file, names = io.BytesIO(), [(271, "s", 0, "Hasselblad"), (272, "s", 0, "Hasselblad H3D")]
    tifffile.imwrite(file, bright_top(), photometric="cfa", extratags=names)
    return file.getvalue()


def iiq():
    """Phase One's own table of tags, without the TIFF that a camera puts around it."""
    tags = {0x108: WIDTH, 0x109: HEIGHT, 0x10C: WIDTH, 0x10D: HEIGHT, 0x10E: 0, 0x10F: 200}
    entries = b"".join(struct.pack("<4I", tag, 4, 4, value) for tag, value in tags.items())
    head = b"IIIICwaR" + struct.pack("<3I", 12, len(tags), 0) + entries
    return head.ljust(200, b"\0") + bright_top().tobytes()


def _box(kind, *parts):
    return (8 + sum(map(len, parts))).to_bytes(4) + kind + b"".join(parts)


def cr3(preview):
    """One track for the preview, and one for the cells. In Canon's code, a run of ones is a flat grey."""
    plane, cells = b"\xff" * 20_000, struct.pack(">HHII", 0xFF01, 8, 80_000, 0)
    for number in range(4):
        cells += struct.pack(">HHII", 0xFF02, 8, len(plane), number << 28 | 1 << 27)
        cells += struct.pack(">HHII", 0xFF03, 8, len(plane), 0)
    coding = struct.pack(">4H4I4BI", 0xFF00, 48, 0x100, 0, *(WIDTH, HEIGHT) * 2, 14, 0x40, 0, 0, len(cells))
    cells += 4 * plane

    def track(description, start, length):
        table = _box(
            b"stbl",
            _box(b"stsd", struct.pack(">II", 0, 1), _box(b"CRAW", bytes(82), description)),
            _box(b"stsc", struct.pack(">5I", 0, 1, 1, 1, 1)),
            _box(b"stsz", struct.pack(">3I", 0, length, 1)),
            _box(b"co64", struct.pack(">IIQ", 0, 1, start)),
        )
        return _box(b"trak", _box(b"mdia", _box(b"hdlr", bytes(8), b"vide", bytes(13)), _box(b"minf", table)))

    def head(start):
        names = b"II*\0\x08\0\0\0" + struct.pack("<HHHIIHHIII", 2, 271, 2, 6, 38, 272, 2, 6, 44, 0)
        canon = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
        return _box(b"ftyp", b"crx \0\0\0\1crx isom") + _box(
            b"moov",
            _box(b"uuid", canon, _box(b"CMT1", names, b"Canon\0EOS X\0")),
            track(_box(b"JPEG", bytes(4)), start, len(preview)),
            track(_box(b"CMP1", coding, bytes(20)), start + len(preview), len(cells)),
        )

    return head(len(head(0)) + 8) + _box(b"mdat", preview, cells)
