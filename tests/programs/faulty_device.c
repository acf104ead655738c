/* Preloaded into the command, it gives ALSA's null device the faults of a real one: an
 * overrun after a second, for half a second, and the loss of the device after three. */
#include <alsa/asoundlib.h>
#include <dlfcn.h>
#include <time.h>

enum { RATE = 16000 };

static double seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

snd_pcm_sframes_t snd_pcm_avail_update(snd_pcm_t *pcm) {
    (void)pcm;
    return 0;
}

snd_pcm_sframes_t snd_pcm_readi(snd_pcm_t *pcm, void *buffer, snd_pcm_uframes_t size) {
    static snd_pcm_uframes_t done;
    static int overruns;
    if (done >= 3 * RATE) {
        return -ENODEV;
    }
    if (done >= RATE && overruns++ == 0) {
        double start = seconds();
        usleep(500000);
        fprintf(stderr, "stalled for %f\n", seconds() - start);
        return -EPIPE;
    }
    snd_pcm_sframes_t (*read_frames)(snd_pcm_t *, void *, snd_pcm_uframes_t) =
        dlsym(RTLD_NEXT, "snd_pcm_readi");
    snd_pcm_sframes_t got = read_frames(pcm, buffer, size);
    done += got > 0 ? got : 0;
    return got;
}
