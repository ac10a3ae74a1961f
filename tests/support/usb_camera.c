/* Loaded with LD_PRELOAD, it makes an ordinary file answer as a V4L2 camera of 320x240 in YUYV, so that
 * FFmpeg's own driver code runs. The file holds the camera's buffers. Every other request for a frame
 * finds none yet, and after FRAMES frames the camera is unplugged. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum { WIDTH = 320, HEIGHT = 240, SIZE = WIDTH * HEIGHT * 2, STRIDE = 1 << 18, BUFFERS = 32 };

static int queued[BUFFERS], requests, given;

static int fail(int number) { return errno = number, -1; }

static int dequeue(struct v4l2_buffer *buffer) {
    if (given == atoi(getenv("FRAMES"))) return fail(ENODEV);
    if (requests++ % 2) return fail(EAGAIN);
    int index = given++ % BUFFERS;
    while (!queued[index]) index = (index + 1) % BUFFERS;
    queued[index] = 0;
    buffer->index = index, buffer->bytesused = SIZE;
    return gettimeofday(&buffer->timestamp, NULL);
}

int ioctl(int file, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (_IOC_TYPE(request) != 'V') return syscall(SYS_ioctl, file, request, argument);

    struct v4l2_buffer *buffer = argument;
    switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)argument)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_G_INPUT:
        return *(int *)argument = 0;
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
        ((struct v4l2_format *)argument)->fmt.pix =
            (struct v4l2_pix_format){WIDTH, HEIGHT, V4L2_PIX_FMT_YUYV, V4L2_FIELD_NONE, WIDTH * 2, SIZE};
        return 0;
    case VIDIOC_G_PARM:
        ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe = (struct v4l2_fract){1, 30};
        return 0;
    case VIDIOC_REQBUFS:
        ((struct v4l2_requestbuffers *)argument)->count = BUFFERS;
        return requests = given = 0;
    case VIDIOC_QUERYBUF:
        buffer->length = SIZE, buffer->m.offset = buffer->index * STRIDE;
        return 0;
    case VIDIOC_QBUF:
        queued[buffer->index] = 1;
        return 0;
    case VIDIOC_DQBUF:
        return dequeue(buffer);
    case VIDIOC_ENUMINPUT:
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
        return 0;
    }
    return fail(ENOTTY);
}
