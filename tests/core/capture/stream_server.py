"""A network camera on the loopback address."""

import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from types import SimpleNamespace

import av
import cv2

from tests.core.capture.clips import numbered_image


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server.camera
        if not camera.plugged or self.path not in ("/mjpeg", "/ts"):
            self.send_error(404)
            return
        self.send_response(200)
        if self.path == "/mjpeg":
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(OSError, av.FFmpegError):
            (self._mjpeg if self.path == "/mjpeg" else self._h264)(self._images(camera))

    def _images(self, camera):
        for number in count(int((time.monotonic() - camera.began) * camera.rate)):
            time.sleep(max(0, camera.began + number / camera.rate - time.monotonic()))
            if not camera.plugged:
                return
            yield number, camera.picture(number)

    def _mjpeg(self, images):
        for _, image in images:
            jpeg = cv2.imencode(".jpg", image)[1].tobytes()
            self.wfile.write(
                b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
            )

    def _h264(self, images):
        rate = self.server.camera.rate
        with av.open(self.wfile, "w", "mpegts", container_options={"flush_packets": "1"}) as container:
            stream = container.add_stream("libx264", rate, {"tune": "zerolatency", "preset": "ultrafast"})
            stream.codec_context.height, stream.codec_context.width = self.server.camera.picture(0).shape[:2]
            for number, image in images:
                picture = av.VideoFrame.from_ndarray(image, "bgr24")
                picture.pts, picture.time_base = number, Fraction(1, rate)
                container.mux(stream.encode(picture))

    def log_message(self, *_):
        pass


@contextmanager
def network_camera(picture=numbered_image, rate=50):
    """Serves `picture(number)` in real time at `url` + "/mjpeg" or "/ts", for as long as it is `plugged`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        server.camera = SimpleNamespace(url=url, picture=picture, rate=rate, plugged=True, began=time.monotonic())
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.camera
        finally:
            server.camera.plugged = False
            server.shutdown()


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
