"""By their names: the files that are images, and those that hold pictures but are not read."""

SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".jfi", ".jif", ".pjpeg", ".pjp", ".mpo"}
SUFFIXES |= {".png", ".apng", ".webp", ".heic", ".heif", ".hif", ".avif"}
SUFFIXES |= {".tif", ".tiff", ".gif", ".bmp", ".dib"}
SIDECARS = {".txt", ".json", ".jsonl", ".csv", ".tsv", ".xml", ".xmp", ".aae", ".yaml", ".caption"}
"""What other programs keep beside an image."""

_COMPRESSED = "gz bz2 xz zst"
_NOT_READ = {
    "a PDF; save its pages as PNG or JPEG": "pdf",
    "a document; save its pages as PNG or JPEG": "djvu xps epub doc docx odt ppt pptx odp",
    "an archive; unpack it": f"zip 7z rar tar tgz tbz2 txz cbz cbr {_COMPRESSED}",
    # Most of these would open as TIFF, and give a thumbnail.
    "a RAW photo; export it as JPEG": "raw dng cr2 cr3 crw nef nrw arw srf sr2 raf orf rw2 rwl pef "
    "srw x3f 3fr fff iiq erf kdc dcr mrw gpr",
    "a drawing or an editor's file; export it as PNG": "svg svgz eps ps ai cdr wmf emf psd psb xcf "
    "kra ora",
    "a picture format that is not read; convert it to PNG or JPEG": "jxl jp2 j2k jpf jpx jxr wdp "
    "bpg qoi tga pcx ico icns dds exr hdr pbm pgm ppm pnm pam pfm dcm dicom nii fits svs ndpi",
    "a video; save the frames that matter as JPEG": "mp4 m4v mov avi mkv webm wmv flv mpg mpeg mts "
    "m2ts 3gp ogv",
}
_REASONS = {f".{end}": reason for reason, ends in _NOT_READ.items() for end in ends.split()}


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()


def is_image_name(name: str) -> bool:
    return not name.startswith(".") and _suffix(name) in SUFFIXES


def why_not_read(name: str) -> str | None:
    """What the file is and what to do with it. None for an image, and for what holds no picture."""
    if _suffix(name)[1:] in _COMPRESSED.split() and _suffix(name.rpartition(".")[0]) in SIDECARS:
        return None
    return _REASONS.get(_suffix(name))


def holds_pictures(name: str) -> bool:
    return is_image_name(name) or (not name.startswith(".") and bool(why_not_read(name)))
