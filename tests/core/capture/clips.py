"""Small videos whose frames say which they are."""

from fractions import Fraction

import av
import numpy as np

from aptui.core.capture.frame import Frame

SIZE = (64, 48)


def numbered_image(number, size=SIZE):
    """The number in binary as eight stripes across the top, and a red patch at the bottom left."""
    image = np.full((size[1], size[0], 3), 128, np.uint8)
    for bit in range(8):
        image[:16, 8 * bit : 8 * bit + 8] = 255 * (number >> bit & 1)
    image[-16:, :16] = (30, 40, 200)
    return image


def numbered_frame(number, time, size=SIZE):
    return Frame.from_bgr(numbered_image(number, size), number, time)


def number_of(frame):
    return sum(int(frame.y[8, 8 * bit + 4] > 128) << bit for bit in range(8))


def write_clip(path, times, codec="libx264", layout="yuv420p", change=None, prepare=None, options=None, tick=3000):
    """Written by FFmpeg itself, with a key frame every twelve frames and B-frames between."""
    with av.open(f"file:{path}", "w", container_options=options) as container:
        stream = container.add_stream(codec, 30)
        images = [np.ascontiguousarray((change or np.asarray)(numbered_image(n))) for n in range(len(times))]
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.pix_fmt, stream.codec_context.gop_size = layout, 12
        stream.codec_context.time_base = stream.time_base = Fraction(1, tick)
        if prepare:
            prepare(stream)
        for image, time in zip(images, times, strict=True):
            picture = av.VideoFrame.from_ndarray(image, "bgr24")
            picture.pts, picture.time_base = round(time * tick), Fraction(1, tick)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path
