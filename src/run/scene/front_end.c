#include "run/scene/front_end.h"

#include "model/scene_model.h"

struct receiver heard_part(const struct receiver *whole, const int *channel, int count) {
    return count == whole->count ? *whole : receiver_part(whole, channel, count);
}

bool prepare_front_end(const struct listening_array *array, const int *channel, int count,
                       struct front_end_cache *cache) {
    struct receiver first = heard_part(&array->receiver[0], channel, count);
    if (cache->front_end.model && cache->front_end.baffles == array->baffles &&
        same_receivers(&cache->receiver, &first)) {
        return true;
    }
    arena_release(&cache->arena);
    cache->receiver = first;
    struct front_end front_end = {
        .model = array->model, .channels = count, .baffles = array->baffles};
    for (int i = 0; i < array->baffles; i++) {
        struct receiver part = heard_part(&array->receiver[i], channel, count);
        front_end.manifold[i] = manifold_create(&cache->arena, &array->model->sphere, &part);
    }
    cache->front_end = cache->arena.failed ? (struct front_end){0} : front_end;
    return !cache->arena.failed;
}
