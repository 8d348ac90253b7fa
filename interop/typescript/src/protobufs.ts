// This SDK's default converter knows no protobuf messages. With your own, `pbjs` writes the root.
import { DefaultPayloadConverterWithProtobufs } from '@temporalio/common/lib/protobufs';
import { Root } from 'protobufjs/light';

const fields = { seconds: { type: 'int64', id: 1 }, nanos: { type: 'int32', id: 2 } };
const root = new Root();
root.define('google.protobuf', { Timestamp: { fields } });

export const Timestamp = root.lookupType('google.protobuf.Timestamp');
export const payloadConverter = new DefaultPayloadConverterWithProtobufs({ protobufRoot: root as any });
