#include "base/parallel.h"

typedef struct {
    const GPtrArray *items;
    GFunc work;
    gpointer data;
    int next;
} Batch;

static gpointer work_through(gpointer data)
{
    Batch *batch = data;
    for (guint index; (index = g_atomic_int_add(&batch->next, 1)) < batch->items->len;)
        batch->work(batch->items->pdata[index], batch->data);
    return NULL;
}

void fm_parallel_each(const GPtrArray *items, int jobs, GFunc work, gpointer data)
{
    Batch batch = {items, work, data, 0};
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (int i = 1; i < MIN(jobs, (int)items->len); i++)
        g_ptr_array_add(threads, g_thread_new("worker", work_through, &batch));
    work_through(&batch);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
}
