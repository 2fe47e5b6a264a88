/* A library for LD_PRELOAD that blocks and records network access beyond loopback.
 *
 * It wraps the C library, so it also covers native code, such as ONNX Runtime's telemetry, and
 * child processes. Each blocked call appends a line to the file that NETWORK_GUARD_LOG names.
 * NETWORK_GUARD_BLOCK_ALL blocks loopback too, so that the guard is testable on loopback alone.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static void record(const char *call, const char *host) {
    const char *path = getenv("NETWORK_GUARD_LOG");
    int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT, 0600) : -1;
    dprintf(file < 0 ? STDERR_FILENO : file, "%s %s\n", call, host);
    if (file >= 0) close(file);
    errno = ENETUNREACH;
}

bool is_loopback_ip(const char *text) {
    return !strncmp(text, "127.", 4) || !strncmp(text, "::ffff:127.", 11) || !strcmp(text, "::1");
}

/* Only "localhost" and numeric addresses are certain to resolve without a DNS query. */
bool needs_dns_query(const char *name) {
    struct in6_addr ip;
    if (!strcmp(name, "localhost")) return false;
    return inet_pton(AF_INET, name, &ip) != 1 && inet_pton(AF_INET6, name, &ip) != 1;
}

static bool blocks_all(void) {
    return getenv("NETWORK_GUARD_BLOCK_ALL") != NULL;
}

static bool block_ip(const char *call, int family, const void *ip) {
    if (family != AF_INET && family != AF_INET6) return false;
    char text[INET6_ADDRSTRLEN];
    inet_ntop(family, ip, text, sizeof text);
    if (is_loopback_ip(text) && !blocks_all()) return false;
    record(call, text);
    return true;
}

static bool block_address(const char *call, const struct sockaddr *address) {
    if (!address) return false;
    if (address->sa_family == AF_INET)
        return block_ip(call, AF_INET, &((const struct sockaddr_in *)address)->sin_addr);
    return block_ip(call, address->sa_family, &((const struct sockaddr_in6 *)address)->sin6_addr);
}

static bool block_name(const char *call, const char *name) {
    if (!name) return false;
    if (!needs_dns_query(name) && !blocks_all()) return false;
    record(call, name);
    return true;
}

int connect(int socket, const struct sockaddr *address, socklen_t size) {
    return block_address("connect", address) ? -1 : NEXT(connect)(socket, address, size);
}

ssize_t sendto(int socket, const void *data, size_t length, int flags,
               const struct sockaddr *address, socklen_t size) {
    if (block_address("sendto", address)) return -1;
    return NEXT(sendto)(socket, data, length, flags, address, size);
}

ssize_t sendmsg(int socket, const struct msghdr *message, int flags) {
    return block_address("sendmsg", message->msg_name) ? -1 : NEXT(sendmsg)(socket, message, flags);
}

int sendmmsg(int socket, struct mmsghdr *messages, unsigned count, int flags) {
    for (unsigned index = 0; index < count; index++)
        if (block_address("sendmmsg", messages[index].msg_hdr.msg_name)) return -1;
    return NEXT(sendmmsg)(socket, messages, count, flags);
}

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **result) {
    if (block_name("getaddrinfo", name)) return EAI_FAIL;
    return NEXT(getaddrinfo)(name, service, hints, result);
}

int getnameinfo(const struct sockaddr *address, socklen_t size, char *host, socklen_t host_size,
                char *service, socklen_t service_size, int flags) {
    if (!(flags & NI_NUMERICHOST) && block_address("getnameinfo", address)) return EAI_FAIL;
    return NEXT(getnameinfo)(address, size, host, host_size, service, service_size, flags);
}

struct hostent *gethostbyname(const char *name) {
    return block_name("gethostbyname", name) ? NULL : NEXT(gethostbyname)(name);
}

int gethostbyname_r(const char *name, struct hostent *entry, char *buffer, size_t size,
                    struct hostent **result, int *error) {
    if (!block_name("gethostbyname_r", name))
        return NEXT(gethostbyname_r)(name, entry, buffer, size, result, error);
    *result = NULL;
    *error = HOST_NOT_FOUND;
    return 0;
}

int gethostbyaddr_r(const void *ip, socklen_t ip_size, int family, struct hostent *entry,
                    char *buffer, size_t size, struct hostent **result, int *error) {
    if (!block_ip("gethostbyaddr_r", family, ip))
        return NEXT(gethostbyaddr_r)(ip, ip_size, family, entry, buffer, size, result, error);
    *result = NULL;
    *error = HOST_NOT_FOUND;
    return 0;
}
