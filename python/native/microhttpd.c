// libmicrohttpd is loaded only when an inspector starts. It brings GnuTLS and a dozen more
// libraries, without which the rest of the package can then be imported. These are the calls that
// the inspector makes; a new one would link the library as usual.
#include <microhttpd.h>

#include <dlfcn.h>
#include <stdarg.h>

static void *library;

// Call it under the GIL, before any other. Returns null, or why the library cannot be loaded.
const char *quoin_load_microhttpd(void) {
    if (library == NULL) {
        library = dlopen("libmicrohttpd.so.12", RTLD_NOW | RTLD_LOCAL);
    }
    if (library == NULL) {
        return dlerror();
    }
    // This is the newest of them.
    return dlsym(library, "MHD_run_wait") != NULL ? NULL : "it is older than version 0.9.73";
}

#define REAL(name) (__extension__(__typeof__(&name)) dlsym(library, #name))

struct MHD_Daemon *MHD_start_daemon(unsigned int flags, uint16_t port,
                                    MHD_AcceptPolicyCallback accept, void *accept_context,
                                    MHD_AccessHandlerCallback handle, void *handle_context, ...) {
    va_list options;
    va_start(options, handle_context);
    struct MHD_Daemon *daemon = REAL(MHD_start_daemon_va)(flags, port, accept, accept_context,
                                                          handle, handle_context, options);
    va_end(options);
    return daemon;
}

void MHD_stop_daemon(struct MHD_Daemon *daemon) {
    REAL(MHD_stop_daemon)(daemon);
}

enum MHD_Result MHD_run_wait(struct MHD_Daemon *daemon, int32_t milliseconds) {
    return REAL(MHD_run_wait)(daemon, milliseconds);
}

enum MHD_Result MHD_get_timeout(struct MHD_Daemon *daemon, MHD_UNSIGNED_LONG_LONG *timeout) {
    return REAL(MHD_get_timeout)(daemon, timeout);
}

const char *MHD_lookup_connection_value(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                                        const char *key) {
    return REAL(MHD_lookup_connection_value)(connection, kind, key);
}

struct MHD_Response *MHD_create_response_from_buffer(size_t size, void *buffer,
                                                     enum MHD_ResponseMemoryMode mode) {
    return REAL(MHD_create_response_from_buffer)(size, buffer, mode);
}

enum MHD_Result MHD_add_response_header(struct MHD_Response *response, const char *header,
                                        const char *content) {
    return REAL(MHD_add_response_header)(response, header, content);
}

enum MHD_Result MHD_queue_response(struct MHD_Connection *connection, unsigned int code,
                                   struct MHD_Response *response) {
    return REAL(MHD_queue_response)(connection, code, response);
}

void MHD_destroy_response(struct MHD_Response *response) {
    REAL(MHD_destroy_response)(response);
}
