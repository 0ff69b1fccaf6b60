import struct
import zlib


def dots_per_inch(png):
    """The resolution in a PNG's one pHYs chunk, whose checksum must hold."""
    assert png.startswith(b"\x89PNG") and png.count(b"pHYs") == 1
    at = png.index(b"pHYs")
    across, down, in_metres, checksum = struct.unpack(">IIBI", png[at + 4 : at + 17])
    assert (across, in_metres, checksum) == (down, 1, zlib.crc32(png[at : at + 13]))
    return round(across * 0.0254)
