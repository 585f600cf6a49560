// These two declare struct in6_pktinfo.
#define _GNU_SOURCE
#define __APPLE_USE_RFC_3542 // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#include "transport/link/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#define BUFFER_BYTES (4 << 20) // asked for; the system may give less

typedef union control_space {
    struct cmsghdr aligned;
    char bytes[CMSG_SPACE(sizeof(struct in6_pktinfo))];
} control_space;

static bool set_option(const udp_socket *of, int level, int name, int value) {
    return setsockopt(of->descriptor, level, name, &value, sizeof value) == 0;
}

static bool listen_on_all(const udp_socket *opened) {
    if (opened->family == AF_INET) {
        return set_option(opened, IPPROTO_IP, IP_PKTINFO, 1);
    }
    return set_option(opened, IPPROTO_IPV6, IPV6_V6ONLY, 0) &&
           set_option(opened, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
}

static bool attach(const udp_socket *opened, const udp_address *address) {
    struct sockaddr_storage system;
    socklen_t length = qn_udp_to_system(address, opened->family, &system);
    if (opened->is_connected) {
        return connect(opened->descriptor, (struct sockaddr *)&system, length) == 0;
    }
    if (qn_udp_is_wildcard(&address->host) && !listen_on_all(opened)) {
        return false;
    }
    return bind(opened->descriptor, (struct sockaddr *)&system, length) == 0;
}

static int open_socket(udp_socket *opened, const udp_address *address, bool connects) {
    int family = qn_udp_is_ipv4(&address->host) ? AF_INET : AF_INET6;
    *opened = (udp_socket){socket(family, SOCK_DGRAM, 0), family, 0, connects};
    if (opened->descriptor < 0) {
        return errno;
    }
    // A frame's datagrams wait there, and a flood should not crowd out the others.
    (void)set_option(opened, SOL_SOCKET, SO_RCVBUF, BUFFER_BYTES);
    (void)set_option(opened, SOL_SOCKET, SO_SNDBUF, BUFFER_BYTES);
    struct sockaddr_storage own = {0};
    socklen_t length = sizeof own;
    if (fcntl(opened->descriptor, F_SETFL, O_NONBLOCK) != 0 ||
        fcntl(opened->descriptor, F_SETFD, FD_CLOEXEC) != 0 || !attach(opened, address) ||
        getsockname(opened->descriptor, (struct sockaddr *)&own, &length) != 0) {
        int error = errno;
        qn_udp_close(opened);
        return error;
    }
    opened->port = (uint16_t)qn_udp_from_system(&own).port;
    return 0;
}

int qn_udp_listen(udp_socket *opened, const udp_address *own) {
    return open_socket(opened, own, false);
}

int qn_udp_connect(udp_socket *opened, const udp_address *remote) {
    return open_socket(opened, remote, true);
}

void qn_udp_close(const udp_socket *closed) {
    (void)close(closed->descriptor);
}

static void put_control(struct msghdr *message, int level, int type, qn_bytes value) {
    message->msg_controllen = CMSG_SPACE(value.length);
    struct cmsghdr *control = message->msg_control;
    control->cmsg_level = level;
    control->cmsg_type = type;
    control->cmsg_len = CMSG_LEN(value.length);
    memcpy(CMSG_DATA(control), value.data, value.length);
}

static void put_source(struct msghdr *message, int family, const udp_host *source) {
    if (family == AF_INET) {
        struct in_pktinfo four = {0};
        memcpy(&four.ipi_spec_dst, source->bytes + sizeof *source - 4, 4);
        put_control(message, IPPROTO_IP, IP_PKTINFO, (qn_bytes){(uint8_t *)&four, sizeof four});
    } else {
        struct in6_pktinfo six = {0};
        memcpy(&six.ipi6_addr, source, sizeof *source);
        put_control(message, IPPROTO_IPV6, IPV6_PKTINFO, (qn_bytes){(uint8_t *)&six, sizeof six});
    }
}

void qn_udp_send(const udp_socket *from, const udp_route *route, qn_bytes datagram) {
    if (from->is_connected) {
        (void)send(from->descriptor, datagram.data, datagram.length, 0);
        return;
    }
    struct sockaddr_storage to;
    socklen_t length = qn_udp_to_system(&route->remote, from->family, &to);
    if (!route->has_local) {
        (void)sendto(from->descriptor, datagram.data, datagram.length, 0, (struct sockaddr *)&to,
                     length);
        return;
    }
    struct iovec part = {(void *)datagram.data, datagram.length};
    control_space control = {.bytes = {0}};
    struct msghdr message = {.msg_name = &to,
                             .msg_namelen = length,
                             .msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control};
    put_source(&message, from->family, &route->local);
    (void)sendmsg(from->descriptor, &message, 0);
}

// At most one kind of control message was asked for.
static void get_destination(const struct msghdr *message, udp_route *route) {
    const struct cmsghdr *control = CMSG_FIRSTHDR(message);
    if (control == NULL) {
        return;
    }
    if (control->cmsg_level == IPPROTO_IP && control->cmsg_type == IP_PKTINFO) {
        struct in_pktinfo four;
        memcpy(&four, CMSG_DATA(control), sizeof four);
        route->local = qn_udp_map_ipv4(&four.ipi_addr);
        route->has_local = true;
    } else if (control->cmsg_level == IPPROTO_IPV6 && control->cmsg_type == IPV6_PKTINFO) {
        struct in6_pktinfo six;
        memcpy(&six, CMSG_DATA(control), sizeof six);
        memcpy(&route->local, &six.ipi6_addr, sizeof route->local);
        route->has_local = true;
    }
}

udp_result qn_udp_receive(const udp_socket *at, udp_datagram *datagram, udp_route *route) {
    struct sockaddr_storage from = {0};
    struct iovec part = {datagram->bytes, sizeof datagram->bytes};
    control_space control;
    struct msghdr message = {.msg_name = &from,
                             .msg_namelen = sizeof from,
                             .msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t length = recvmsg(at->descriptor, &message, 0);
    if (length < 0) {
        bool is_bounce = errno == ECONNREFUSED || errno == EHOSTUNREACH || errno == ENETUNREACH;
        return is_bounce ? UDP_UNREACHABLE : UDP_EMPTY;
    }
    datagram->length = (size_t)length;
    *route = (udp_route){.remote = qn_udp_from_system(&from)};
    get_destination(&message, route);
    return UDP_RECEIVED;
}
