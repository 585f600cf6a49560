#define _POSIX_C_SOURCE 200809L

#include "transport/link/address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IPV4_AT 12       // in a host's bytes
#define IPV6_SITE_SIZE 6 // the prefix of the most that one subscriber is commonly given

static const udp_host mapped = {{[10] = 0xFF, [11] = 0xFF}};

udp_host qn_udp_map_ipv4(const void *four_bytes) {
    udp_host host = mapped;
    memcpy(host.bytes + IPV4_AT, four_bytes, 4);
    return host;
}

bool qn_udp_is_ipv4(const udp_host *host) {
    return memcmp(host, &mapped, IPV4_AT) == 0;
}

bool qn_udp_is_loopback(const udp_host *host) {
    static const udp_host loopback = {{[15] = 1}};
    return qn_udp_is_ipv4(host) ? host->bytes[IPV4_AT] == 127
                                : memcmp(host, &loopback, sizeof *host) == 0;
}

bool qn_udp_is_wildcard(const udp_host *host) {
    static const udp_host any = {{0}};
    return memcmp(host, &any, sizeof *host) == 0 || memcmp(host, &mapped, sizeof *host) == 0;
}

bool qn_udp_are_siblings(const udp_host *a, const udp_host *b) {
    return memcmp(a, b, qn_udp_is_ipv4(a) || qn_udp_is_ipv4(b) ? sizeof *a : IPV6_SITE_SIZE) == 0;
}

int qn_udp_compare(const udp_address *a, const udp_address *b) {
    return memcmp(a, b, sizeof *a);
}

udp_address qn_udp_from_system(const struct sockaddr_storage *system) {
    if (system->ss_family == AF_INET) {
        struct sockaddr_in four;
        memcpy(&four, system, sizeof four);
        return (udp_address){qn_udp_map_ipv4(&four.sin_addr), 0, ntohs(four.sin_port)};
    }
    struct sockaddr_in6 six;
    memcpy(&six, system, sizeof six);
    udp_address address = {.scope = six.sin6_scope_id, .port = ntohs(six.sin6_port)};
    memcpy(&address.host, &six.sin6_addr, sizeof address.host);
    return address;
}

socklen_t qn_udp_to_system(const udp_address *address, int family,
                           struct sockaddr_storage *system) {
    uint16_t port = htons((uint16_t)address->port);
    if (family == AF_INET) {
        struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = port};
        memcpy(&four.sin_addr, address->host.bytes + IPV4_AT, sizeof four.sin_addr);
        memcpy(system, &four, sizeof four);
        return sizeof four;
    }
    struct sockaddr_in6 six = {
        .sin6_family = AF_INET6, .sin6_port = port, .sin6_scope_id = address->scope};
    memcpy(&six.sin6_addr, &address->host, sizeof six.sin6_addr);
    memcpy(system, &six, sizeof six);
    return sizeof six;
}

udp_address_text qn_udp_describe(const udp_address *address) {
    udp_address_text described;
    char host[INET6_ADDRSTRLEN] = "";
    unsigned port = (uint16_t)address->port;
    if (qn_udp_is_ipv4(&address->host)) {
        inet_ntop(AF_INET, address->host.bytes + IPV4_AT, host, sizeof host);
        (void)snprintf(described.text, sizeof described.text, "%s:%u", host, port);
        return described;
    }
    char scope[12] = "";
    if (address->scope != 0) {
        (void)snprintf(scope, sizeof scope, "%%%u", (unsigned)address->scope);
    }
    inet_ntop(AF_INET6, address->host.bytes, host, sizeof host);
    (void)snprintf(described.text, sizeof described.text, "[%s%s]:%u", host, scope, port);
    return described;
}

typedef struct address_parts {
    char host[256];
    bool is_ipv6;
    uint32_t port;
} address_parts;

static bool split(const char *text, address_parts *parts) {
    const char *colon = strrchr(text, ':');
    const char *port = colon != NULL ? colon + 1 : text;
    size_t digits = strspn(port, "0123456789");
    unsigned long number = strtoul(port, NULL, 10);
    if (digits == 0 || port[digits] != '\0' || number > UINT16_MAX) {
        return false;
    }
    *parts = (address_parts){.host = "127.0.0.1", .port = (uint32_t)number};
    if (colon == NULL) {
        return true;
    }
    size_t length = (size_t)(colon - text);
    parts->is_ipv6 = length >= 2 && text[0] == '[' && colon[-1] == ']';
    if (parts->is_ipv6) {
        text++;
        length -= 2;
    }
    if (length == 0 || length >= sizeof parts->host) {
        return false;
    }
    memcpy(parts->host, text, length);
    parts->host[length] = '\0';
    return strpbrk(parts->host, parts->is_ipv6 ? "[]" : "[]:") == NULL;
}

static void collect(const struct addrinfo *list, uint32_t port, udp_addresses *found) {
    for (; list != NULL && found->count < UDP_MOST_ADDRESSES; list = list->ai_next) {
        if (list->ai_family == AF_INET || list->ai_family == AF_INET6) {
            struct sockaddr_storage system = {0};
            memcpy(&system, list->ai_addr, list->ai_addrlen);
            found->items[found->count] = qn_udp_from_system(&system);
            found->items[found->count++].port = port;
        }
    }
}

bool qn_udp_resolve(const qn_world *world, const char *text, udp_addresses *found) {
    text = text != NULL ? text : "";
    address_parts parts;
    if (!split(text, &parts)) {
        // No secret shows, should one have been given here.
        int shown = strncmp(text, "quoin-", 6) == 0 ? 9 : 300;
        qn_fail(world, QN_ERROR_INVALID,
                "'%.*s' is no address: expected PORT or HOST:PORT, with a port up to 65535 and a "
                "host's name, an IPv4 address, or an IPv6 address in brackets",
                shown, text);
        return false;
    }
    struct addrinfo wanted = {.ai_socktype = SOCK_DGRAM,
                              .ai_family = parts.is_ipv6 ? AF_INET6 : AF_UNSPEC,
                              .ai_flags = parts.is_ipv6 ? AI_NUMERICHOST : 0};
    struct addrinfo *list = NULL;
    int error = getaddrinfo(parts.host, NULL, &wanted, &list);
    found->count = 0;
    if (error == 0) {
        collect(list, parts.port, found);
        freeaddrinfo(list);
    }
    if (found->count == 0 && parts.is_ipv6) {
        qn_fail(world, QN_ERROR_INVALID, "'%s' is no IPv6 address", parts.host);
    } else if (found->count == 0) {
        qn_fail(world, QN_ERROR_IO, "cannot find an address for '%s': %s", parts.host,
                gai_strerror(error != 0 ? error : EAI_NONAME));
    }
    return found->count > 0;
}
