#include "inventory.h"

int main(void)
{
    inventory stock;
    int failed = inventory_read(&stock, "count=2", 7) != 0 || inventory_is_empty(&stock);
    inventory_clear(&stock);
    return failed;
}
