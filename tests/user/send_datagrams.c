// SPDX-License-Identifier: GPL-2.0
/* Usage: send_datagrams COUNT. Sends COUNT flows over the loopback device, and verifies each. */
#include <arpa/inet.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_PORT 10000

static int bind_port(unsigned int port, struct sockaddr_in *address)
{
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	*address = (struct sockaddr_in){ .sin_family = AF_INET,
					 .sin_port = htons(port),
					 .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	if (fd < 0 || bind(fd, (struct sockaddr *)address, sizeof(*address)))
		err(1, "cannot bind port %u", port);
	return fd;
}

int main(int argc, char **argv)
{
	struct sockaddr_in server_address, client_address;
	int server_fd = bind_port(FIRST_PORT, &server_address);

	if (argc != 2)
		errx(2, "usage: send_datagrams COUNT");
	for (int i = 1; i <= atoi(argv[1]); i++) {
		int client_fd = bind_port(FIRST_PORT + i, &client_address);
		int sent[16], received[16];

		for (int j = 0; j < 16; j++)
			sent[j] = rand();
		if (sendto(client_fd, sent, sizeof(sent), 0, (struct sockaddr *)&server_address,
			   sizeof(server_address)) < 0)
			err(1, "cannot send datagram %d", i);
		if (recv(server_fd, received, sizeof(received), 0) != sizeof(received) ||
		    memcmp(sent, received, sizeof(sent)))
			errx(1, "datagram %d differs from what was sent", i);
		close(client_fd);
	}
	return 0;
}
