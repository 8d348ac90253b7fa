"""What a client knows of one operation, from its start to its outcome."""

import asyncio
from collections.abc import Awaitable, Mapping
from typing import Any, TypeVar

from nexusrpc import HandlerErrorType

from nexusgw.client import errors
from nexusgw.client.session import Answer, GatewaySession, Unanswered
from nexusgw.client.values import ValueConverter

T = TypeVar("T")


class Invocation:
    def __init__(
        self,
        session: GatewaySession,
        values: ValueConverter,
        result_type: Any,
        *,
        request_id: str | None = None,
        token: str | None = None,
    ) -> None:
        self.request_id = request_id
        self.token = token
        self._session = session
        self._values = values
        self._result_type = result_type
        self._outcome: Answer | None = None

    async def within(self, max_wait: float | None, step: Awaitable[T]) -> T:
        """Take a step. However it fails, the caller learns which request it was."""
        try:
            if max_wait is None:
                return await step
            async with asyncio.timeout(max_wait):
                return await step
        except Unanswered as silence:
            raise self._pending(str(silence), HandlerErrorType.UNAVAILABLE) from silence.__cause__
        except TimeoutError:
            if max_wait is None:
                raise
            reason = f"The operation has not ended within max_wait ({max_wait:g} s)"
            raise self._pending(reason, HandlerErrorType.REQUEST_TIMEOUT) from None
        except BaseException as error:
            if self.request_id is not None:
                error.add_note(f"Request ID: {self.request_id}")
            raise

    async def call(self, path: str, input: Any, headers: Mapping[str, str]) -> Any:
        await self.start(path, input, headers)
        return await self.result()

    async def start(self, path: str, input: Any, headers: Mapping[str, str]) -> None:
        content = await self._values.write(input)
        headers = {**self._values.accept, **headers}
        if content.type is not None:
            headers["content-type"] = content.type
        answer = await self._session.start(path, content.data, headers, on_token=self._named)
        if answer.status not in (200, 201, 424) or answer.token is None:
            raise await self._refusal(answer, still_open=answer.leaves_open)
        if not answer.running:
            self._outcome = answer

    async def result(self) -> Any:
        assert self.token is not None
        answer = self._outcome or await self._session.outcome(self.token, self._values.accept)
        if answer.status not in (200, 424) or answer.token is None:
            # An operation that this client saw accepted is not ended by an error in a poll.
            accepted = self.request_id is not None and answer.status != 404
            raise await self._refusal(answer, still_open=answer.retryable or accepted)
        self._outcome = answer
        if answer.status == 424:
            raise await errors.failed_outcome(answer, self._values.converter, self.request_id)
        return await self._values.read(answer, self._result_type)

    async def cancel(self) -> None:
        assert self.token is not None
        answer = await self._session.cancel(self.token)
        if answer.status != 202:
            raise await self._refusal(answer, still_open=False)

    def _named(self, token: str) -> None:
        self.token = token

    async def _refusal(self, answer: Answer, *, still_open: bool) -> Exception:
        error = await errors.refusal(answer, self._values.converter, self._session.url)
        if not still_open:
            return error
        pending = self._pending(error.message, error.type)
        pending.__cause__ = error.__cause__
        return pending

    def _pending(self, reason: str, kind: HandlerErrorType) -> errors.OutcomePending:
        return errors.pending(reason, kind, self.request_id, self.token)
