#include <stdint.h>

#include "inventory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    inventory stock;
    inventory_read(&stock, (const char *)data, size);
    inventory_clear(&stock);
    return 0;
}
