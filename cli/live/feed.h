/* The latest messages for browsers. The oldest gives way, so no reader holds up the writer. */
#ifndef TYTO_CLI_LIVE_FEED_H
#define TYTO_CLI_LIVE_FEED_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum { MOST_MESSAGES = 512 };

struct feed {
    pthread_mutex_t lock;
    int capacity;
    uint64_t count; /* of all that were added */
    struct message {
        int topic;
        size_t size;
        char *bytes;
    } message[MOST_MESSAGES];
};

/* The message is the head and then the body. It is dropped if memory runs out. */
void feed_add(struct feed *feed, int topic, const void *head, size_t head_size, const void *body,
              size_t body_size);
/* Writes the topic's messages from number `first` on, and gives the number of the next. */
uint64_t feed_copy(struct feed *feed, int topic, uint64_t first, FILE *out);
void feed_release(struct feed *feed);

#endif
