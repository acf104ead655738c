/* tyto: where the sounds in a microphone-array recording come from, how loud they are and what
 * they are. */
#ifndef TYTO_TYTO_H
#define TYTO_TYTO_H

#include "tyto/array.h"
#include "tyto/check.h"
#include "tyto/columns.h"
#include "tyto/context.h"
#include "tyto/csm.h"
#include "tyto/input.h"
#include "tyto/map.h"
#include "tyto/options.h"
#include "tyto/scene.h"
#include "tyto/score.h"
#include "tyto/simulate.h"
#include "tyto/train.h"

#endif
