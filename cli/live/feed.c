#include "live/feed.h"

#include <stdlib.h>
#include <string.h>

void feed_add(struct feed *feed, int topic, const void *head, size_t head_size, const void *body,
              size_t body_size) {
    struct message added = {
        .topic = topic, .size = head_size + body_size, .bytes = malloc(head_size + body_size)};
    if (!added.bytes) {
        return;
    }
    memcpy(added.bytes, head, head_size);
    memcpy(added.bytes + head_size, body, body_size);
    pthread_mutex_lock(&feed->lock);
    struct message *place = &feed->message[feed->count++ % feed->capacity];
    free(place->bytes);
    *place = added;
    pthread_mutex_unlock(&feed->lock);
}

uint64_t feed_copy(struct feed *feed, int topic, uint64_t first, FILE *out) {
    pthread_mutex_lock(&feed->lock);
    uint64_t count = feed->count, capacity = feed->capacity,
             oldest = count > capacity ? count - capacity : 0;
    for (uint64_t number = first > oldest ? first : oldest; number < count; number++) {
        const struct message *message = &feed->message[number % capacity];
        if (message->topic == topic) {
            fwrite(message->bytes, 1, message->size, out);
        }
    }
    pthread_mutex_unlock(&feed->lock);
    return count;
}

void feed_release(struct feed *feed) {
    for (int i = 0; i < feed->capacity; i++) {
        free(feed->message[i].bytes);
    }
}
