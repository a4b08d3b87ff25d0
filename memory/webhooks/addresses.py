"""Which addresses a webhook may be sent to."""

from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from django.conf import settings

PRIVATE = "It is a private address. To allow it, list it or its network in MEMORY_WEBHOOK_NETWORKS."
_NAT64 = IPv6Network("64:ff9b::/96")


def is_allowed(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        # These forms carry an IPv4 address, and lead to it.
        translated = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    odd = address.is_multicast or address.is_reserved or getattr(address, "is_site_local", False)
    return (address.is_global and not odd) or any(address in network for network in settings.WEBHOOK_NETWORKS)
