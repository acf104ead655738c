/* Passes a scene's findings on to the live page and the player. */
#ifndef TYTO_CLI_LIVE_SCENE_SINK_H
#define TYTO_CLI_LIVE_SCENE_SINK_H

#include "tyto/scene.h"

/* Sets the options' callbacks for whichever of the two is wanted. Lines still go where they went.
 */
void connect_scene_sink(tyto_scene_options *options);

#endif
