#include "map/clusters.h"

int find_clusters(const tyto_point *point, int count, double reach, int *cluster) {
    for (int i = 0; i < count; i++) {
        cluster[i] = i;
        for (int j = 0; j < i; j++) {
            int low = min_int(cluster[i], cluster[j]), high = max_int(cluster[i], cluster[j]);
            bool joins = low != high && point_distance(point[i], point[j]) < reach;
            for (int k = 0; k <= i && joins; k++) {
                cluster[k] = cluster[k] == high ? low : cluster[k];
            }
        }
    }
    int clusters = 0;
    for (int i = 0; i < count; i++) {
        cluster[i] = cluster[i] == i ? clusters++ : cluster[cluster[i]];
    }
    return clusters;
}
