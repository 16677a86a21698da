/* Statistics in Prometheus's text format. */
#ifndef GLEANER_CTL_METRICS_H
#define GLEANER_CTL_METRICS_H

#include <jansson.h>
#include <stdio.h>

/* `processes` is an array of their statistics. Each series has the label pid. */
void metrics_write(FILE *stream, const json_t *processes);

#endif
