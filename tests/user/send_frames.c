// SPDX-License-Identifier: GPL-2.0
/* Send COUNT Ethernet frames on a link of the guest, each from another address. */
#include <arpa/inet.h>
#include <err.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

int main(int argc, char **argv)
{
	struct sockaddr_ll link = { .sll_family = AF_PACKET };
	union {
		struct ethhdr header;
		char bytes[ETH_ZLEN];
	} frame = { .header = {
			    .h_dest = { 0x06 },
			    .h_source = { 0x02 },
			    .h_proto = htons(ETH_P_802_EX1),
		    } };
	int fd;

	if (argc != 3)
		errx(2, "usage: send_frames LINK COUNT");
	link.sll_ifindex = if_nametoindex(argv[1]);
	fd = socket(AF_PACKET, SOCK_RAW, 0);
	if (!link.sll_ifindex || fd < 0)
		err(1, "%s", argv[1]);

	for (int i = atoi(argv[2]); i > 0; i--) {
		memcpy(frame.header.h_source + 2, &i, sizeof(i));
		if (sendto(fd, &frame, sizeof(frame), 0, (void *)&link, sizeof(link)) < 0)
			err(1, "sendto on %s, %d frames left", argv[1], i);
	}
	return 0;
}
