/* The costs of a weighted Levenshtein distance, in the form that edit_weights.pxd explains. */
#ifndef TEXTSIM_EDIT_WEIGHTS_H
#define TEXTSIM_EDIT_WEIGHTS_H

#include <stdint.h>

typedef struct {
    int64_t insertion, deletion;
    int64_t replacement; /* at most the other two together */
    int code;            /* what is counted: LEVENSHTEIN, INDEL or WEIGHTED */
    int64_t unit;        /* the cost of one count past the difference in length; of two for INDEL */
    int64_t saved_by_match, saved_by_replacement; /* in units, for WEIGHTED */
} EditWeights;

#endif
