"""A bucket in a dictionary: it has no folders, and an object appears only when it is closed."""

import io

import pyarrow as pa
import pyarrow.fs as pafs


class MemoryBucket(pafs.FileSystemHandler):
    def __init__(self):
        self.objects = {}

    def get_type_name(self):
        return "memory"

    def normalize_path(self, path):
        return path

    def get_file_info(self, paths):
        return [self._info(path) for path in paths]

    def get_file_info_selector(self, selector):
        return self.get_file_info(self._under(selector.base_dir))

    def open_input_file(self, path):
        if path not in self.objects:
            raise FileNotFoundError(path)
        return pa.BufferReader(self.objects[path])

    def open_output_stream(self, path, metadata):
        objects = self.objects

        class Upload(io.BytesIO):
            def close(self):
                objects[path] = self.getvalue()
                super().close()

        return pa.PythonFile(Upload(), mode="w")

    def delete_file(self, path):
        if self.objects.pop(path, None) is None:
            raise FileNotFoundError(path)

    def delete_dir(self, path):
        for name in self._under(path):
            del self.objects[name]

    def move(self, source, target):
        self.objects[target] = self.objects.pop(source)

    def _unused(self, *_, **__):
        raise NotImplementedError

    copy_file = create_dir = delete_dir_contents = delete_root_dir_contents = _unused
    open_append_stream = open_input_stream = _unused

    def _under(self, folder):
        return [name for name in list(self.objects) if name.startswith(f"{folder}/")]

    def _info(self, path):
        if (content := self.objects.get(path)) is not None:
            return pafs.FileInfo(path, pafs.FileType.File, size=len(content), mtime_ns=1)
        kind = pafs.FileType.Directory if self._under(path) else pafs.FileType.NotFound
        return pafs.FileInfo(path, kind)
