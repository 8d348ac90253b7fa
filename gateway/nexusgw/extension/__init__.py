"""All that a built-in service may import from the gateway, besides the public names.

It is internal, and may change in any release. Before adding a name, see whether a method of `Host`
would be plainer. Commands and workflows load this file, so it imports nothing heavy.
"""

from nexusgw.protocol import limits
