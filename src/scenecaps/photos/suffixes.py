"""What a file's name says that it is. This imports no decoder."""


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


RAW = _suffixes("dng cr2 cr3 nef nrw arw raf orf rw2 pef srw")
PHOTOS = RAW | _suffixes("jpg jpeg jpe jfif png webp avif heic heif hif tif tiff bmp gif")
VIDEOS = _suffixes("mp4 m4v mov avi mkv webm mts m2ts 3gp mpg mpeg wmv")
