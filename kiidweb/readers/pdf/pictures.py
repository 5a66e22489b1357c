"""Making the picture of a page easier to recognise."""

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

MOST_SKEW = 4.0  # degrees
DARK = 165  # of 255
SHRINK = 4


def skew_of(picture: Image.Image) -> float:
    """The anticlockwise turn, in degrees, at which its ink falls into the sharpest rows."""
    rows, columns = np.nonzero(np.asarray(picture.reduce(2)) < DARK)
    if not len(rows):
        return 0.0
    rows, columns = rows[::3], columns[::3]

    def sharpness(degrees: float) -> float:
        heights = np.rint(rows - columns * np.tan(np.radians(degrees))).astype(int)
        return float(np.square(np.diff(np.bincount(heights - heights.min())).astype(float)).sum())

    rough = max(np.arange(-MOST_SKEW, MOST_SKEW + 0.1, 0.2), key=sharpness)
    angle = max(np.arange(rough - 0.2, rough + 0.21, 0.04), key=sharpness)
    return float(angle) if abs(angle) > 0.05 else 0.0


def dark_on_light(picture: Image.Image) -> Image.Image:
    """Headings are often white on a coloured band, which Tesseract skips as a picture."""
    picture = ImageOps.autocontrast(picture)
    pixels = np.array(picture)
    small = np.asarray(picture.reduce(SHRINK))
    dark = picture.point(lambda shade: 255 * (shade < DARK + 30)).reduce(SHRINK)
    # No letter has a stroke so wide.
    bands = ndimage.grey_opening(np.asarray(dark), size=(1, 25)) > 250
    bands = ndimage.binary_closing(bands, np.ones((13, 1)))
    for rows, columns in ndimage.find_objects(ndimage.label(bands)[0]):
        ground = float(np.median(small[rows, columns]))
        if rows.stop - rows.start < 7 or ground > DARK + 30:
            continue
        top, left = max(0, (rows.start - 1) * SHRINK), max(0, (columns.start - 1) * SHRINK)
        inner = pixels[
            rows.start * SHRINK : rows.stop * SHRINK, columns.start * SHRINK : columns.stop * SHRINK
        ]
        ink = np.abs(inner - ground)
        redrawn = 255 - np.clip(ink * 255 / max(np.percentile(ink, 99.5), 60), 0, 255)
        pixels[top : (rows.stop + 1) * SHRINK, left : (columns.stop + 1) * SHRINK] = 255
        inner[:] = redrawn
    return Image.fromarray(pixels)
