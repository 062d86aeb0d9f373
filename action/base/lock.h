/* Holds a mutex to the end of the scope: FM_LOCK(&thing->lock). */
#pragma once

#include <glib.h>

#define FM_LOCK(mutex) \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) G_PASTE(locker_, __LINE__) = g_mutex_locker_new(mutex)
#define FM_LOCK_RECURSIVE(mutex)                                          \
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) G_PASTE(locker_, __LINE__) = \
        g_rec_mutex_locker_new(mutex)
