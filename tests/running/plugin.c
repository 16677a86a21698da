/* A module with a thread-local list, for grows.c. */
static _Thread_local struct {
    char padding[100];
    void *head;
} pending;

void **plugin_list(void);

void **plugin_list(void)
{
    return &pending.head;
}
