// Stands in OpenCL's place under Wine, and notes what a driver's DLL would meet in a worker.
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static const char *kind(HANDLE input) {
    return GetFileType(input) == FILE_TYPE_PIPE ? "a pipe" : "no pipe";
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
    FILE *notes = fopen(getenv("WATCHER_NOTES"), "a");
    if (reason == DLL_PROCESS_ATTACH)
        fprintf(notes, "loaded with %s and %s\n", kind(GetStdHandle(STD_INPUT_HANDLE)), kind((HANDLE)_get_osfhandle(0)));
    if (reason == DLL_PROCESS_DETACH && reserved)
        fputs("told of the exit\n", notes);
    fclose(notes);
    return TRUE;
}
