from vllm.serving import Handler


class MyHandler(Handler):
    def serve(self, request):
        return self.prepare(request)


# file: vllm/serving.py <2
class Handler:
    def serve(self, request): ...
    def prepare(self, request): ...
    def close(self): ...

# file: vllm/handlers.py >=2
class Handler:
    def serve(self, request): ...
    def prepare(self, request): ...  # vLLM <3
    def close(self): ...
