"""What a file's name says that it is. This imports no decoder."""


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


RAW = _suffixes(  # of the still cameras that LibRaw reads
    "dng crw cr2 cr3 nef nrw arw srf sr2 arq raf orf ori rw2 rwl raw pef srw"
    " 3fr fff iiq mos mef erf mrw dcr kdc x3f"
)
PHOTOS = RAW | _suffixes("jpg jpeg jpe jfif jxl png webp avif heic heif hif tif tiff bmp gif")
VIDEOS = _suffixes("mp4 m4v mov avi mkv webm mts m2ts 3gp mpg mpeg wmv")
