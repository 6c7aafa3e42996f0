"""Three breaks that raise nothing, in a backend that is otherwise the example."""


def platform_name():
    return "grown.platform.GrownPlatform"
