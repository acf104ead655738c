/* Preloaded into the command, it keeps a test of another address from opening a port to the
 * network. */
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int fd, __CONST_SOCKADDR_ARG addr, socklen_t len) {
    struct sockaddr_in own = *addr.__sockaddr_in__;
    own.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return (int)syscall(SYS_bind, fd, &own, len);
}
